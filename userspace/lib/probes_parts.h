/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the files behind lib/probes.h share. */
#ifndef KCOST_LIB_PROBES_PARTS_H
#define KCOST_LIB_PROBES_PARTS_H

#include <pthread.h>
#include <stdbool.h>

#include "bpf/probes.h"
#include "lib/probes.h"

#define KCOST_PROGRAMS_MAX 32
#define KCOST_LINKS_MAX 48

/* A slot: the records of one subject at a time. */
struct kcost_watch {
	struct kcost_probes *probes;
	struct kcost_tally_view view;
	uint64_t generation;
	unsigned int users; /* 0 while the slot is free */
};

/* Slots are taken in turn, so that each lies free for as long as can be. */
struct kcost_slots {
	struct kcost_watch *watches;
	size_t count;
	size_t next;
	size_t first_record;
	size_t records_each;
};

struct kcost_probes {
	unsigned int flags;
	unsigned int holders;
	pid_t owner; /* a forked child inherits the mappings, but must not share the slots */

	struct {
		char name[32];
		int fd;
	} programs[KCOST_PROGRAMS_MAX];
	size_t program_count;
	int marks_fd;
	struct kcost_globals *globals;
	struct kcost_tally *records;	      /* the trees', then the threads' */
	struct kcost_breakdown_table *tables; /* one for each of the trees' records, or NULL */

	int links[KCOST_LINKS_MAX];
	size_t link_count;
	const char *why_absent[KCOST_TALLY_FIELDS];

	struct kcost_slots trees, threads;
	int64_t clock_offset_ns;
	struct kcost_calibration calibration;
};

/* Guards every holder count and slot in the process. */
void kcost_probes_lock(void);
void kcost_probes_unlock(void);

/* probes_load.c. Unloading is safe after a load that failed halfway. */
int kcost_probes_load(struct kcost_probes *probes);
void kcost_probes_unload(struct kcost_probes *probes);
int kcost_probes_program(const struct kcost_probes *probes, const char *name);
/* Fails with the cause and remedy of `error`, an errno that bpf(2) gave for `action`. */
int kcost_probes_fail(const char *action, int error);

/* probes_attach.c */
int kcost_probes_attach(struct kcost_probes *probes);
void kcost_probes_detach(struct kcost_probes *probes);
void kcost_probes_withhold_times(struct kcost_probes *probes, const char *why);

/* probes_watch.c. Slots are planned before loading, since they size the maps. */
int kcost_probes_plan_slots(struct kcost_probes *probes);
void kcost_probes_free_slots(struct kcost_probes *probes);

/* calibrate.c. The first is measured before attaching and given to the second. */
uint64_t kcost_time_syscall_ps(void);
int kcost_calibrate(struct kcost_probes *probes, uint64_t bare_ps);

#endif
