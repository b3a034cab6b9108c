/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* A meter's insides: a slot for each column, saying where it comes from or why it is absent. */
#ifndef KCOST_LIB_SLOTS_H
#define KCOST_LIB_SLOTS_H

#include "lib/columns.h"
#include "lib/group.h"
#include "lib/meter.h"
#include "lib/module.h"
#include "lib/probes.h"

#define KCOST_MAX_EXTRA_EVENTS 16
/* The table's columns under their own ids, then the extra events. */
#define KCOST_SLOTS (KCOST_COLUMNS + KCOST_MAX_EXTRA_EVENTS)

enum kcost_source {
	KCOST_FROM_NOWHERE,
	KCOST_FROM_PERF,
	KCOST_FROM_PROBES,
	KCOST_FROM_MODULE,
	KCOST_FROM_CLOCK,
	KCOST_FROM_SCHEDULER,
	KCOST_FROM_RUSAGE,
};

struct kcost_slot {
	struct kcost_column column; /* no name: this meter does not offer it */
	enum kcost_source source;   /* where it is absent, the source that failed */
	bool module_witnesses;
	char *absence; /* "why; remedy", or NULL */
	enum kcost_tally_field field;
	struct kcost_event event;
	bool one_pass; /* only runs of its pass read it */
	int pass;
	bool unproven; /* the self-test never saw it count */
};

struct kcost_recipe {
	const char *pmu; /* NULL for software events */
	int size;
	struct kcost_event events[KCOST_GROUP_MAX];
	int slots[KCOST_GROUP_MAX];
};

/* Groups of which one counts at a time: several only where there are several types of core. */
struct kcost_plan {
	int size;
	struct kcost_recipe recipes[KCOST_MAX_PMUS];
};

struct kcost_meter {
	struct kcost_meter_options options;
	struct kcost_slot slots[KCOST_SLOTS];
	int slot_count;
	bool out_of_memory;

	struct kcost_pmu pmus[KCOST_MAX_PMUS];
	int pmu_count;
	struct kcost_plan *hardware[KCOST_SLOTS]; /* by pass; NULL without counters */
	int passes;
	struct kcost_plan *software, *smi; /* or NULL */

	struct kcost_probes *probes;
	struct kcost_module *module;
};

static inline bool kcost_slot_filled(const struct kcost_slot *slot)
{
	return slot->source != KCOST_FROM_NOWHERE && !slot->absence;
}

static inline bool kcost_slot_from(const struct kcost_slot *slot, enum kcost_source source)
{
	return slot->source == source && !slot->absence;
}

/* Whether a source may still try for it. */
static inline bool kcost_slot_open(const struct kcost_slot *slot)
{
	return slot->column.name && !kcost_slot_filled(slot);
}

void kcost_slot_fill(struct kcost_slot *slot, enum kcost_source source);
/* The first reason stays, unless a later source fills the slot. */
void kcost_slot_miss(struct kcost_meter *meter, struct kcost_slot *slot, enum kcost_source source,
		     const char *absence);
/* -1 if the meter has no such column. */
int kcost_slot_find(const struct kcost_meter *meter, const char *name);

/* Fails with KCOST_BAD_INPUT unless the meter has this pass. */
int kcost_meter_check_pass(const struct kcost_meter *meter, int pass);

/* How often the kernel has skipped one of the probes so far. This makes syscalls. */
uint64_t kcost_meter_misses(const struct kcost_meter *meter);

/* Tests the hardware events, and splits them over passes. */
int kcost_plan_hardware(struct kcost_meter *meter);

/* Fills what is still open from software events, and then from the scheduler and rusage. */
int kcost_plan_software(struct kcost_meter *meter);

#endif
