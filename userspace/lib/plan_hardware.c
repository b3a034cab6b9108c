// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Which hardware events work, and which of them fit the PMU together. */
#include <linux/perf_event.h>

#include "lib/error.h"
#include "lib/self_test.h"
#include "lib/slots.h"

/* Earlier ones get the first pass. The extra events come in between. */
static const enum kcost_column_id first_columns[] = { KCOST_COLUMN_INSTRUCTIONS,
						      KCOST_COLUMN_BRANCHES, KCOST_COLUMN_CYCLES };
static const enum kcost_column_id last_columns[] = {
	KCOST_COLUMN_BRANCH_MISSES, KCOST_COLUMN_COND_BRANCHES, KCOST_COLUMN_L1D_ACCESS,
	KCOST_COLUMN_L1D_MISS,	    KCOST_COLUMN_L1I_MISS,	KCOST_COLUMN_KERNEL_INSTRUCTIONS,
	KCOST_COLUMN_KERNEL_CYCLES,
};

/* One column's event on each type of core. */
struct candidate {
	int slot;
	bool works[KCOST_MAX_PMUS];
	struct kcost_event events[KCOST_MAX_PMUS];
};

static bool counts_on_a_core(const struct kcost_meter *meter, const struct kcost_event *event)
{
	for (int i = 0; i < meter->pmu_count; i++)
		if (event->type == meter->pmus[i].type)
			return true;
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
	       event->type == PERF_TYPE_RAW;
}

static int list_slots(const struct kcost_meter *meter, int slots[KCOST_SLOTS])
{
	int count = 0;

	for (size_t i = 0; i < KCOST_COUNT(first_columns); i++)
		slots[count++] = first_columns[i];
	for (int slot = KCOST_COLUMNS; slot < meter->slot_count; slot++)
		if (counts_on_a_core(meter, &meter->slots[slot].event))
			slots[count++] = slot;
	for (size_t i = 0; i < KCOST_COUNT(last_columns); i++)
		if (meter->slots[last_columns[i]].column.name)
			slots[count++] = last_columns[i];
	return count;
}

static int move_to(const struct kcost_pmu *pmu)
{
	if (pmu->hybrid && sched_setaffinity(0, sizeof(pmu->cpus), &pmu->cpus) < 0)
		return kcost_fail(KCOST_UNAVAILABLE, "cannot run on the cores of %s (%m)",
				  pmu->name);
	return 0;
}

static int test_on(const struct kcost_meter *meter, int slot, const struct kcost_pmu *pmu,
		   struct kcost_event *event)
{
	*event = meter->slots[slot].event;
	if (slot < KCOST_COLUMNS)
		KCOST_TRY(kcost_event_find(kcost_columns[slot].name, pmu, event));
	else if (!kcost_event_bind(event, pmu))
		return kcost_fail(KCOST_UNAVAILABLE, "the event is not for this type of core");
	KCOST_TRY(move_to(pmu));
	return kcost_self_test(event);
}

/* It is enough that it works on one type of core: a window that ran on another drops it. */
static int test_candidate(struct kcost_meter *meter, struct candidate *candidate)
{
	struct kcost_slot *slot = &meter->slots[candidate->slot];
	int outcome = KCOST_UNAVAILABLE;

	for (int i = meter->pmu_count - 1; i >= 0; i--) {
		int status =
			test_on(meter, candidate->slot, &meter->pmus[i], &candidate->events[i]);

		if (status == KCOST_SYSTEM)
			return status;
		candidate->works[i] = status >= 0;
		if (status < 0)
			continue;
		slot->event = candidate->events[i];
		slot->unproven |= status > 0;
		outcome = 0;
	}
	return outcome;
}

static int try_recipe(struct kcost_meter *meter, const struct kcost_recipe *recipe, int size)
{
	int silent = kcost_try_group(recipe->events, size);

	KCOST_TRY(silent);
	for (int i = 0; i < size; i++)
		meter->slots[recipe->slots[i]].unproven |= silent >> i & 1;
	return 0;
}

/* Recipe i is for PMU i. It is empty where instructions cannot be counted, and stays so. */
static int join(struct kcost_meter *meter, struct kcost_plan *plan,
		const struct candidate *candidate)
{
	bool leads = candidate->slot == KCOST_COLUMN_INSTRUCTIONS;
	bool joins[KCOST_MAX_PMUS] = { 0 };

	for (int i = 0; i < plan->size; i++) {
		struct kcost_recipe *recipe = &plan->recipes[i];

		joins[i] = candidate->works[i] && (leads || recipe->size);
		if (!joins[i])
			continue;
		if (recipe->size == KCOST_GROUP_MAX)
			return kcost_fail(KCOST_UNAVAILABLE, "the group is full");
		recipe->events[recipe->size] = candidate->events[i];
		recipe->slots[recipe->size] = candidate->slot;
		if (leads)
			continue;
		KCOST_TRY(move_to(&meter->pmus[i]));
		KCOST_TRY(try_recipe(meter, recipe, recipe->size + 1));
	}
	for (int i = 0; i < plan->size; i++)
		plan->recipes[i].size += joins[i];
	return 0;
}

static int add_pass(struct kcost_meter *meter, const struct candidate *instructions,
		    const struct candidate *second)
{
	KCOST_AUTO_FREE struct kcost_plan *plan = calloc(1, sizeof(*plan));

	if (!plan)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	plan->size = meter->pmu_count;
	for (int i = 0; i < plan->size; i++)
		plan->recipes[i].pmu = meter->pmus[i].name;
	KCOST_TRY(join(meter, plan, instructions));
	if (second)
		KCOST_TRY(join(meter, plan, second));
	meter->hardware[meter->passes] = KCOST_TAKE(plan);
	return meter->passes++;
}

/* Returns the first pass that has room for it. */
static int place(struct kcost_meter *meter, const struct candidate *instructions,
		 const struct candidate *candidate)
{
	for (int pass = 0; pass < meter->passes; pass++) {
		int status = join(meter, meter->hardware[pass], candidate);

		if (status != KCOST_UNAVAILABLE)
			return status < 0 ? status : pass;
	}
	return add_pass(meter, instructions, candidate);
}

static int plan_slot(struct kcost_meter *meter, const struct candidate *instructions, int index)
{
	struct kcost_slot *slot = &meter->slots[index];
	struct candidate candidate = { .slot = index };
	int pass;

	KCOST_TRY(test_candidate(meter, &candidate));
	pass = place(meter, instructions, &candidate);
	KCOST_TRY(pass);
	slot->one_pass = true;
	slot->pass = pass;
	kcost_slot_fill(slot, KCOST_FROM_PERF);
	return 0;
}

/* If instructions fails, no other count of that PMU is trusted. */
static int plan_slots(struct kcost_meter *meter, const int *slots, int count)
{
	struct candidate instructions = { .slot = KCOST_COLUMN_INSTRUCTIONS };

	KCOST_TRY(test_candidate(meter, &instructions));
	KCOST_TRY(add_pass(meter, &instructions, NULL));
	kcost_slot_fill(&meter->slots[KCOST_COLUMN_INSTRUCTIONS], KCOST_FROM_PERF);
	for (int i = 1; i < count; i++) {
		int status = plan_slot(meter, &instructions, slots[i]);

		if (status == KCOST_SYSTEM)
			return status;
		if (status)
			kcost_slot_miss(meter, &meter->slots[slots[i]], KCOST_FROM_PERF,
					kcost_error());
	}
	return 0;
}

static void drop_empty_recipes(struct kcost_plan *plan)
{
	int kept = 0;

	for (int i = 0; i < plan->size; i++)
		if (plan->recipes[i].size)
			plan->recipes[kept++] = plan->recipes[i];
	plan->size = kept;
}

static int plan_on_every_core(struct kcost_meter *meter, const int *slots, int count)
{
	bool hybrid = meter->pmu_count > 1;
	cpu_set_t home;
	int status;

	if (hybrid && sched_getaffinity(0, sizeof(home), &home) < 0)
		return kcost_fail(KCOST_UNAVAILABLE, "cannot try each type of core (%m)");
	status = plan_slots(meter, slots, count);
	if (hybrid)
		sched_setaffinity(0, sizeof(home), &home);
	for (int pass = 0; pass < meter->passes; pass++)
		drop_empty_recipes(meter->hardware[pass]);
	return status;
}

int kcost_plan_hardware(struct kcost_meter *meter)
{
	int status = meter->options.no_counters
			     ? kcost_fail(KCOST_UNAVAILABLE,
					  "the hardware counters are turned off; leave out %s",
					  meter->options.threads ? "KCOST_NO_COUNTERS"
								 : "--counters simulated")
			     : kcost_pmus_find(meter->pmus);
	int slots[KCOST_SLOTS], count;

	meter->pmu_count = status < 0 ? 0 : status;
	count = list_slots(meter, slots);
	if (meter->pmu_count)
		status = plan_on_every_core(meter, slots, count);
	if (status != KCOST_UNAVAILABLE)
		return status;
	for (int i = 0; i < count; i++)
		kcost_slot_miss(meter, &meter->slots[slots[i]], KCOST_FROM_PERF, kcost_error());
	return 0;
}
