// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* What can be had exactly with neither probes nor a PMU. */
#include <linux/perf_event.h>

#include "lib/error.h"
#include "lib/slots.h"

/* Switches are not here: perf_event does not tell the voluntary from the involuntary. */
static const struct {
	const char *name;
	uint64_t config;
	enum kcost_column_id column;
	bool kernel; /* without the kernel these would read too low, or 0 */
} stand_ins[] = {
	{ "task-clock", PERF_COUNT_SW_TASK_CLOCK, KCOST_COLUMN_CPU_NS, false },
	{ "page-faults:u", PERF_COUNT_SW_PAGE_FAULTS, KCOST_COLUMN_FAULTS_USER, false },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS, KCOST_COLUMN_FAULTS, true },
	{ "cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS, KCOST_COLUMN_MIGRATIONS, true },
};

_Static_assert(KCOST_COUNT(stand_ins) + KCOST_MAX_EXTRA_EVENTS <= KCOST_GROUP_MAX,
	       "the software events make one group");

/*
 * Every kernel has the first software events, so only permission is in doubt. To open and close the
 * real one would patch the kernel's code twice, which interrupts every CPU.
 */
static struct kcost_event for_trial(struct kcost_event event)
{
	if (event.type == PERF_TYPE_SOFTWARE && event.config < PERF_COUNT_SW_DUMMY)
		event.config = PERF_COUNT_SW_DUMMY;
	return event;
}

static int add_event(struct kcost_plan **plan, const struct kcost_event *event, int slot)
{
	KCOST_AUTO_GROUP struct kcost_group trial = { 0 };
	struct kcost_event tried = for_trial(*event);
	struct kcost_recipe *recipe;

	KCOST_TRY(kcost_group_open(&tried, 1, KCOST_THIS_THREAD, &trial));
	if (!*plan && !(*plan = calloc(1, sizeof(**plan))))
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	(*plan)->size = 1;
	recipe = &(*plan)->recipes[0];
	recipe->events[recipe->size] = *event;
	recipe->slots[recipe->size++] = slot;
	return 0;
}

static int try_event(struct kcost_meter *meter, int index)
{
	struct kcost_slot *slot = &meter->slots[index];
	int status = add_event(&meter->software, &slot->event, index);

	if (status == KCOST_UNAVAILABLE)
		kcost_slot_miss(meter, slot, KCOST_FROM_PERF, kcost_error());
	else if (!status)
		kcost_slot_fill(slot, KCOST_FROM_PERF);
	return status == KCOST_SYSTEM ? status : 0;
}

static int use_software_events(struct kcost_meter *meter)
{
	for (size_t i = 0; i < KCOST_COUNT(stand_ins); i++) {
		struct kcost_slot *slot = &meter->slots[stand_ins[i].column];

		if (!kcost_slot_open(slot))
			continue;
		slot->event = kcost_event_software(stand_ins[i].name, stand_ins[i].config,
						   stand_ins[i].kernel);
		KCOST_TRY(try_event(meter, stand_ins[i].column));
	}
	for (int i = KCOST_COLUMNS; i < meter->slot_count; i++)
		if (meter->slots[i].source == KCOST_FROM_NOWHERE)
			KCOST_TRY(try_event(meter, i));
	return 0;
}

static void fall_back(struct kcost_meter *meter, enum kcost_column_id id, enum kcost_source source)
{
	if (kcost_slot_open(&meter->slots[id]))
		kcost_slot_fill(&meter->slots[id], source);
}

static int use_syscalls(struct kcost_meter *meter)
{
	struct kcost_event smi;

	KCOST_TRY(use_software_events(meter));
	if (meter->passes && kcost_event_smi(&smi) &&
	    add_event(&meter->smi, &smi, 0) == KCOST_SYSTEM)
		return KCOST_SYSTEM;
	fall_back(meter, KCOST_COLUMN_CPU_NS, KCOST_FROM_SCHEDULER);
	if (meter->options.whole_process || meter->options.threads) {
		fall_back(meter, KCOST_COLUMN_FAULTS, KCOST_FROM_RUSAGE);
		fall_back(meter, KCOST_COLUMN_SWITCHES_VOLUNTARY, KCOST_FROM_RUSAGE);
		fall_back(meter, KCOST_COLUMN_SWITCHES_INVOLUNTARY, KCOST_FROM_RUSAGE);
	}
	return 0;
}

/* For these the flag is a smaller remedy than privilege. */
static void ask_for_syscalls(struct kcost_meter *meter, int index)
{
	struct kcost_slot *slot = &meter->slots[index];

	if (!kcost_slot_open(slot) || slot->source == KCOST_FROM_PERF)
		return;
	kcost_slot_fill(slot, KCOST_FROM_NOWHERE);
	kcost_slot_miss(meter, slot, KCOST_FROM_PERF,
			"reading it would take syscalls at the region's edges; open with "
			"KCOST_ALLOW_SYSCALLS");
}

int kcost_plan_software(struct kcost_meter *meter)
{
	fall_back(meter, KCOST_COLUMN_WALL_NS, KCOST_FROM_CLOCK);
	fall_back(meter, KCOST_COLUMN_PEAK_RSS, KCOST_FROM_RUSAGE);
	fall_back(meter, KCOST_COLUMN_RUSAGE_USER_NS, KCOST_FROM_RUSAGE);
	fall_back(meter, KCOST_COLUMN_RUSAGE_SYS_NS, KCOST_FROM_RUSAGE);
	fall_back(meter, KCOST_COLUMN_RUSAGE_SWITCHES, KCOST_FROM_RUSAGE);
	if (!meter->options.threads || meter->options.edge_syscalls)
		return use_syscalls(meter);

	ask_for_syscalls(meter, KCOST_COLUMN_CPU_NS);
	ask_for_syscalls(meter, KCOST_COLUMN_FAULTS);
	ask_for_syscalls(meter, KCOST_COLUMN_SWITCHES_VOLUNTARY);
	ask_for_syscalls(meter, KCOST_COLUMN_SWITCHES_INVOLUNTARY);
	for (int i = KCOST_COLUMNS; i < meter->slot_count; i++)
		ask_for_syscalls(meter, i);
	return 0;
}
