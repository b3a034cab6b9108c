/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* From an event's name to its perf_event encoding. */
#ifndef KCOST_LIB_EVENTS_H
#define KCOST_LIB_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/pmu.h"

/* Work that the self-test knows to trigger an event. */
enum kcost_trigger {
	KCOST_TRIGGER_UNKNOWN,
	KCOST_TRIGGER_TWICE_A_TURN, /* of kcost_known_loop() */
	KCOST_TRIGGER_ONCE_A_TURN,
	KCOST_TRIGGER_MIXED_WORK,
	KCOST_TRIGGER_TIME, /* long enough for some interrupts */
};

struct kcost_event {
	char name[96]; /* what was really opened, for the receipt */
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel; /* where it counts */
	enum kcost_trigger trigger;
};

/*
 * The name is that of a hardware column, "far_branches" or "hw_interrupts". Fails with
 * KCOST_UNAVAILABLE where this CPU model has no such event; another model's code is never used.
 */
int kcost_event_find(const char *name, const struct kcost_pmu *pmu, struct kcost_event *event);

/* Any libpfm4 name, counted in user mode unless it says :k. Fails with KCOST_BAD_INPUT. */
int kcost_event_parse(const char *name, struct kcost_event *event);

/* Binds a parsed event to one type of core; false if it is not for that type. */
bool kcost_event_bind(struct kcost_event *event, const struct kcost_pmu *pmu);

/* One of PERF_COUNT_SW_*, in user mode or in both. */
struct kcost_event kcost_event_software(const char *name, uint64_t config, bool kernel);

/* Counts firmware interrupts; false where the CPU does not, and in a guest. */
bool kcost_event_smi(struct kcost_event *event);

#endif
