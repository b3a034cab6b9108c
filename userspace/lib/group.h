/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * perf_event groups: events that are on the PMU together or not at all.
 *
 *	kcost_pmu_of_cpu(cpu, &pmu);
 *	kcost_event_find("instructions", &pmu, &events[0]);
 *	kcost_self_test(&events[0]);
 *	kcost_group_open(events, count, KCOST_THIS_THREAD, &group);
 *	kcost_group_read(&group, &begin);
 *	kcost_known_loop(turns);
 *	kcost_group_read(&group, &end);
 *	kcost_counts_add(&window, &begin, &end, count);
 *	if (kcost_counts_whole(&window)) ... window.values[i] ...
 */
#ifndef KCOST_LIB_GROUP_H
#define KCOST_LIB_GROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/events.h"
#include "lib/scope.h"

#define KCOST_GROUP_MAX 24
#define KCOST_THIS_THREAD 0
#define KCOST_AUTO_GROUP KCOST_CLEANUP(kcost_group_close)

struct perf_event_mmap_page;

struct kcost_group {
	int size; /* 0 when closed */
	int fds[KCOST_GROUP_MAX];
	struct perf_event_mmap_page *pages[KCOST_GROUP_MAX]; /* after kcost_group_map() */
};

/* As read(2) fills it. */
struct kcost_counts {
	uint64_t size, enabled_ns, running_ns;
	uint64_t values[KCOST_GROUP_MAX];
};

/*
 * Counts KCOST_THIS_THREAD from now on, or a process with its future threads and children from its
 * next exec. KCOST_UNAVAILABLE says whether an event was denied or is not supported, and
 * KCOST_SYSTEM that descriptors or memory ran out.
 */
int kcost_group_open(const struct kcost_event *events, int count, pid_t pid,
		     struct kcost_group *group);
/* Harmless on a zeroed or closed group. */
void kcost_group_close(struct kcost_group *group);

/* One syscall. */
int kcost_group_read(const struct kcost_group *group, struct kcost_counts *counts);

/* For KCOST_THIS_THREAD: true if user mode may read these counters itself. */
bool kcost_group_map(struct kcost_group *group);
/* A child of fork() has none of the mappings, and may have reused their addresses. */
void kcost_group_forget_map(struct kcost_group *group);

/*
 * After kcost_group_map(), with no syscall; false while the group is off the PMU. Both times are
 * those of its last arrival there, so only their difference is current.
 */
bool kcost_group_peek(const struct kcost_group *group, struct kcost_counts *counts);

/* Adds end - begin to the total. */
static inline void kcost_counts_add(struct kcost_counts *total, const struct kcost_counts *begin,
				    const struct kcost_counts *end, int size)
{
	total->enabled_ns += end->enabled_ns - begin->enabled_ns;
	total->running_ns += end->running_ns - begin->running_ns;
	for (int i = 0; i < size; i++)
		total->values[i] += end->values[i] - begin->values[i];
}

/* False if the group was multiplexed or never ran; then its values must be dropped. */
static inline bool kcost_counts_whole(const struct kcost_counts *window)
{
	return window->enabled_ns == window->running_ns;
}

#endif
