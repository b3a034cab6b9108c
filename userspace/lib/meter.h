/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_METER_H
#define KCOST_LIB_METER_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Every source that this machine offers. One that is missing costs its columns, and no more. */
struct kcost_meter;

/* The windows of one subject: a process with all its threads and children. */
struct kcost_tree;

struct kcost_meter_options {
	bool no_probes;			 /* nor the module */
	bool no_counters;		 /* the user columns come from elsewhere */
	bool breakdown;			 /* by syscall and by interrupt source */
	bool everyday;			 /* adds branch_misses and peak_rss */
	bool whole_process;		 /* windows run from exec to exit, so rusage can stand in */
	bool threads;			 /* for thread windows, not trees */
	bool edge_syscalls;		 /* thread windows may make syscalls to gain columns */
	const char *const *extra_events; /* libpfm4 names, ending in NULL */
};

int kcost_meter_open(const struct kcost_meter_options *options, struct kcost_meter **meter);
void kcost_meter_close(struct kcost_meter *meter);

/* How many runs it takes to read every counter once. */
int kcost_meter_passes(const struct kcost_meter *meter);

/* Fills raw.columns and raw.sources. */
void kcost_meter_describe(const struct kcost_meter *meter, json_t *raw);

/* The process must be held before its exec. */
int kcost_tree_attach(struct kcost_meter *meter, pid_t pid, int pidfd, int pass,
		      struct kcost_tree **tree);
void kcost_tree_close(struct kcost_tree *tree);

/* Opens the window at the held process's exec, so that none of kcost's own work is in it. */
int kcost_tree_begin_at_exec(struct kcost_tree *tree);

/* Windows add up. Ending one works after the subject has exited, too. */
int kcost_tree_begin(struct kcost_tree *tree);
int kcost_tree_end(struct kcost_tree *tree);

/* After the exit: writes the edges, readings, witnesses, groups and flags into one of raw.runs. */
int kcost_tree_record(struct kcost_tree *tree, const struct rusage *whole_process, json_t *run);

#endif
