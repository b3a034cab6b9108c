/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The eBPF probes: loading them, and telling them whom to watch.
 *
 *	kcost_probes_acquire(0, &probes);
 *	kcost_watch_tree(probes, child, KCOST_WATCH_FROM_EXEC, &watch);
 *	kcost_tally_read(kcost_watch_view(watch), &begin);
 *	... release the child ...
 *	kcost_tally_read(kcost_watch_view(watch), &end);
 *
 * Every function may be called from any thread.
 */
#ifndef KCOST_LIB_PROBES_H
#define KCOST_LIB_PROBES_H

#include <stdint.h>
#include <sys/types.h>

#include "lib/tally.h"

struct kcost_probes;
struct kcost_watch;

enum kcost_probes_flags {
	KCOST_PROBES_BREAKDOWN =
		1, /* also count by syscall and by interrupt source: lib/breakdown.h */
};

/*
 * Loads, attaches and calibrates the probes, or shares those that this process already holds. Hold
 * them across runs: the last release detaches them. A failure's message gives cause and remedy,
 * and is the reason why every one of the probes' columns is absent.
 */
int kcost_probes_acquire(unsigned int flags, struct kcost_probes **probes);
/* NULL is harmless. Each open watch holds the probes too. */
void kcost_probes_release(struct kcost_probes *probes);

/* NULL if the probes count this field on this kernel; else "reason; remedy", valid while held. */
const char *kcost_probes_why_absent(const struct kcost_probes *probes,
				    enum kcost_tally_field field);

/*
 * How often the kernel has skipped a probe because it was already running. This makes syscalls, so
 * call it outside the window. If it or KCOST_TALLY_LOST grew, the counts are lower bounds.
 */
uint64_t kcost_probes_misses(const struct kcost_probes *probes);

/*
 * Measured on the cheapest syscall when the probes were loaded, in picoseconds per syscall. The
 * kernel's time without probes is close to sys_ns + syscalls * (missed_ps - included_ps) / 1000.
 */
struct kcost_calibration {
	uint64_t missed_ps;    /* the entry and exit path, which sys_ns does not see */
	uint64_t included_ps;  /* the probes' own time inside sys_ns */
	uint64_t added_ps;     /* by how much the probes slow a subject's syscall */
	uint64_t bystander_ps; /* and that of any other process */
};

/* It means nothing where sys_ns is absent. */
const struct kcost_calibration *kcost_probes_calibration(const struct kcost_probes *probes);

enum kcost_watch_start {
	KCOST_WATCH_FROM_NOW,
	KCOST_WATCH_FROM_EXEC, /* as perf's enable_on_exec: the execve itself is not in syscalls */
};

/*
 * Watches a process, and every thread and child that it creates from now on. It must have one
 * thread and be held, in a syscall or on its way to one, until this returns.
 */
int kcost_watch_tree(struct kcost_probes *probes, pid_t pid, enum kcost_watch_start start,
		     struct kcost_watch **watch);
/* Watches the calling thread alone. A thread may do so many times over; close each. */
int kcost_watch_thread(struct kcost_probes *probes, struct kcost_watch **watch);
/* NULL is harmless. Tasks that outlive their watch are never counted again. */
void kcost_watch_close(struct kcost_watch *watch);

/* For kcost_tally_read(). It stays the same until the watch is closed, so it may be copied. */
const struct kcost_tally_view *kcost_watch_view(const struct kcost_watch *watch);

#endif
