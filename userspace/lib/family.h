/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The CPU time of a process and its descendants, for a user who is denied perf_event. */
#ifndef KCOST_LIB_FAMILY_H
#define KCOST_LIB_FAMILY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct kcost_family {
	bool complete; /* else /proc hid some of it */
	int processes;
	uint64_t cpu_ns;
	/* The time of a child that has gone is lost, so two samples must agree in both of these. */
	uint64_t pid_sum;
	uint64_t reaped_faults;
};

/* It waits a moment first: the scheduler brings a thread's time up to date only when it stops. */
void kcost_family_sample(pid_t pid, struct kcost_family *family);

#endif
