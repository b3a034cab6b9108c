/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_PROCESS_H
#define KCOST_MEASURE_PROCESS_H

#include <jansson.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "lib/scope.h"

/* One process runs at a time. Every wait fails with KCOST_INTERRUPTED when a stop is asked for. */

enum process_streams {
	PROCESS_QUIET,	 /* no input; output is dropped, the end of stderr kept */
	PROCESS_PIPED,	 /* process_send() and process_receive(); the end of stderr is kept */
	PROCESS_INHERIT, /* kcost's own streams; a stop signal is passed on, and waited out */
};

struct process_spec {
	char *const *argv;
	const json_t *environment; /* variables to add, or NULL */
	const char *directory;	   /* or NULL */
	const cpu_set_t *cpus;	   /* or NULL for all that kcost started with */
	enum process_streams streams;
	bool as_invoker; /* under sudo, run as the invoking user */
};

struct process {
	pid_t pid; /* 0 until started */
	int pidfd;
	int exit_status;      /* 128 + the signal, if one ended it */
	int signal;	      /* that ended it, or 0 */
	struct rusage rusage; /* with that of its orphans */
	bool outlived;	      /* by a descendant, however briefly */
	int left_behind;      /* descendants that outlived it, and that kcost ended */
	char errors[1024];    /* the end of its stderr */

	/* The rest is private. */
	char name[128];
	bool active;
	enum process_streams streams;
	int gate, input, output, error_output;
	bool reaped;
};

#define PROCESS_AUTO KCOST_CLEANUP(process_end)
#define PROCESS_FOREVER (-1)

/* Starts it held just before exec, so that a window can attach. */
int process_start(const struct process_spec *spec, struct process *process);

/* Lets it exec. Fails with KCOST_NOT_FOUND or KCOST_CANNOT_EXECUTE. */
int process_release(struct process *process);

/* These fail with KCOST_SUBJECT_FAILED when the time runs out, or when it died, saying how. */
int process_send(struct process *process, const void *data, size_t size, int timeout_ms);
/* Returns how many bytes came, at least one. */
int process_receive(struct process *process, void *buffer, size_t size, int timeout_ms);
void process_close_input(struct process *process);

/*
 * Returns 1 when fd, which may be -1, is readable, and 0 once the process has exited. With
 * PROCESS_FOREVER it fails with KCOST_SUBJECT_STOPPED when the process stops, and may be called
 * again.
 */
int process_await(struct process *process, int fd, int timeout_ms);

/* After the exit: fails with KCOST_SUBJECT_FAILED, quoting its stderr, unless the status was 0. */
int process_check_exit(const struct process *process);

/* Ends it and all its descendants. Harmless on a zeroed or ended process; the results stay. */
void process_end(struct process *process);

/* Runs a command to a successful end. If output is given, it gets stdout's first 64 KiB. */
int process_run(const struct process_spec *spec, int timeout_ms, char **output);

#endif
