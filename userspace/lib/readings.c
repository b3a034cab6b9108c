// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/readings.h"

#include "lib/clock.h"
#include "lib/members.h"
#include "lib/raw.h"

static const char multiplexed[] = "the counters were multiplexed with another program's";
static const char never_ran[] = "the counters never got onto the PMU";
static const char other_core[] = "it ran on a type of core that lacks this event";
static const char maybe_dead[] = "it read 0 here and in the self-test, so it may count nothing";

static uint64_t tally_value(const struct kcost_tally_sum *sum, int field)
{
	return (int64_t)sum->value[field] > 0 ? sum->value[field] : 0;
}

/* Between them, the groups must have been running for as long as the innermost was enabled. */
static const char *why_not_whole(const struct kcost_plan *plan, const struct kcost_counts *counts)
{
	int64_t running_ns = 0;

	for (int i = 0; i < plan->size; i++)
		running_ns += counts[i].running_ns;
	if (running_ns >= (int64_t)counts[plan->size - 1].enabled_ns)
		return NULL;
	return running_ns > 0 ? multiplexed : never_ran;
}

static bool has_slot(const struct kcost_recipe *recipe, int slot)
{
	for (int i = 0; i < recipe->size; i++)
		if (recipe->slots[i] == slot)
			return true;
	return false;
}

static bool missed_a_core(const struct kcost_plan *plan, const struct kcost_counts *counts,
			  int slot)
{
	for (int i = 0; i < plan->size; i++)
		if (counts[i].running_ns && !has_slot(&plan->recipes[i], slot))
			return true;
	return false;
}

static void take_bank(const struct kcost_plan *plan, const struct kcost_counts *counts,
		      struct kcost_readings *readings)
{
	const char *partial = plan ? why_not_whole(plan, counts) : NULL;

	for (int group = 0; plan && group < plan->size; group++) {
		for (int i = 0; i < plan->recipes[group].size; i++) {
			int slot = plan->recipes[group].slots[i];

			readings->value[slot] += counts[group].values[i];
			readings->dropped[slot] = !partial && missed_a_core(plan, counts, slot)
							  ? other_core
							  : partial;
		}
	}
}

void kcost_readings_take(const struct kcost_taps *taps, const struct kcost_totals *totals,
			 struct kcost_readings *readings)
{
	const struct kcost_meter *meter = taps->meter;
	const struct kcost_sample *sum = &totals->sum;

	*readings = (struct kcost_readings){ .module_blind = !taps->module.view.records };
	readings->value[KCOST_COLUMN_WALL_NS] = sum->probes.at_ns;
	take_bank(taps->hardware.plan, sum->hardware, readings);
	take_bank(taps->software.plan, &sum->software, readings);
	for (int i = 0; i < meter->slot_count; i++) {
		const struct kcost_slot *slot = &meter->slots[i];

		if (kcost_slot_from(slot, KCOST_FROM_PROBES)) {
			readings->value[i] = tally_value(&sum->probes, slot->field);
			readings->dropped[i] = taps->probes.failure;
		} else if (kcost_slot_from(slot, KCOST_FROM_MODULE)) {
			readings->value[i] = tally_value(&sum->module, slot->field);
			readings->dropped[i] = taps->module.failure;
		} else if (slot->unproven && !readings->value[i] && !readings->dropped[i]) {
			readings->dropped[i] = maybe_dead;
		}
	}
}

void kcost_readings_add_rusage(const struct kcost_meter *meter, const struct rusage *usage,
			       struct kcost_readings *readings)
{
	const uint64_t values[KCOST_COLUMNS] = {
		[KCOST_COLUMN_FAULTS] = usage->ru_minflt + usage->ru_majflt,
		[KCOST_COLUMN_SWITCHES_VOLUNTARY] = usage->ru_nvcsw,
		[KCOST_COLUMN_SWITCHES_INVOLUNTARY] = usage->ru_nivcsw,
		[KCOST_COLUMN_RUSAGE_USER_NS] = kcost_timeval_ns(usage->ru_utime),
		[KCOST_COLUMN_RUSAGE_SYS_NS] = kcost_timeval_ns(usage->ru_stime),
		[KCOST_COLUMN_RUSAGE_SWITCHES] = usage->ru_nvcsw + usage->ru_nivcsw,
	};

	for (int id = 0; id < KCOST_COLUMNS; id++)
		if (kcost_slot_from(&meter->slots[id], KCOST_FROM_RUSAGE))
			readings->value[id] += values[id];
}

void kcost_readings_drop(const struct kcost_meter *meter, enum kcost_source source, const char *why,
			 struct kcost_readings *readings)
{
	for (int i = 0; i < meter->slot_count; i++)
		if (kcost_slot_from(&meter->slots[i], source) && !readings->dropped[i])
			readings->dropped[i] = why;
}

bool kcost_slot_in_pass(const struct kcost_slot *slot, int pass)
{
	return slot->column.name && (!slot->one_pass || slot->pass == pass);
}

static void write_values(const struct kcost_taps *taps, const struct kcost_totals *totals,
			 const struct kcost_readings *readings, json_t *run)
{
	json_t *values = object_under(run, "readings");

	for (int i = 0; i < taps->meter->slot_count; i++) {
		const struct kcost_slot *slot = &taps->meter->slots[i];
		const char *name = slot->column.name;

		if (!kcost_slot_in_pass(slot, taps->pass))
			continue;
		if (slot->absence || readings->dropped[i])
			json_object_set_new(values, name, json_null());
		else
			json_object_set_new(values, name, json_integer(readings->value[i]));
		if (!slot->absence && readings->dropped[i])
			json_object_set_new(object_under(run, "dropped"), name,
					    json_string(readings->dropped[i]));
		else if (slot->module_witnesses && !readings->module_blind)
			json_object_set_new(
				object_under(run, "witness"), name,
				json_integer(tally_value(&totals->sum.module, slot->field)));
	}
}

static json_int_t time_ns(uint64_t difference)
{
	return (int64_t)difference > 0 ? (json_int_t)difference : 0;
}

/* The groups of a hybrid CPU take turns, so they are written as one, with each PMU's share. */
static void write_group(const struct kcost_meter *meter, const struct kcost_plan *plan,
			const struct kcost_counts *counts, json_t *run)
{
	json_t *columns = json_array(),
	       *shares = meter->pmu_count > 1 && plan->recipes[0].pmu ? json_object() : NULL;
	json_int_t enabled_ns = time_ns(counts[plan->size - 1].enabled_ns), running_ns = 0;
	int cores_used = 0;

	for (int slot = 0; slot < meter->slot_count; slot++) {
		bool counted = false;

		for (int i = 0; i < plan->size; i++)
			counted |= has_slot(&plan->recipes[i], slot);
		if (counted)
			json_array_append_new(columns, json_string(meter->slots[slot].column.name));
	}
	for (int i = 0; i < plan->size; i++) {
		running_ns += time_ns(counts[i].running_ns);
		cores_used += counts[i].running_ns > 0;
		if (shares)
			json_object_set_new(shares, plan->recipes[i].pmu,
					    json_integer(time_ns(counts[i].running_ns)));
	}
	json_array_append_new(array_under(run, "groups"),
			      json_pack("{so sI sI so*}", "columns", columns, "enabled_ns",
					enabled_ns, "running_ns",
					running_ns < enabled_ns ? running_ns : enabled_ns, "pmus",
					shares));
	if (cores_used > 1)
		kcost_raw_flag(run, "mixed-cores");
}

static void write_irq_kinds(const struct kcost_meter *meter, const struct kcost_sample *sum,
			    json_t *run)
{
	bool probed = meter->slots[KCOST_COLUMN_IRQS].source == KCOST_FROM_PROBES;

	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++) {
		int field = KCOST_TALLY_IRQS_BY_KIND + kind;

		if (!(probed ? kcost_probes_why_absent(meter->probes, field)
			     : kcost_module_why_absent(meter->module, field)))
			json_object_set_new(object_under(run, "irq_kinds"),
					    kcost_irq_kind_name(kind),
					    json_integer(tally_value(
						    probed ? &sum->probes : &sum->module, field)));
	}
}

void kcost_readings_write(const struct kcost_taps *taps, const struct kcost_totals *totals,
			  const struct kcost_readings *readings, uint64_t misses, json_t *run)
{
	const struct kcost_meter *meter = taps->meter;
	const struct kcost_sample *sum = &totals->sum;

	write_values(taps, totals, readings, run);
	/* Without a syscall the times are known only by their difference. */
	if (taps->hardware.plan && (!taps->peeks || !kcost_counts_whole(sum->hardware)))
		write_group(meter, taps->hardware.plan, sum->hardware, run);
	if (taps->software.plan)
		write_group(meter, taps->software.plan, &sum->software, run);
	if (!meter->slots[KCOST_COLUMN_IRQS].absence && !readings->dropped[KCOST_COLUMN_IRQS])
		write_irq_kinds(meter, sum, run);
	if (taps->probes.view.records)
		json_object_set_new(
			run, "lost",
			json_integer(
				tally_value(&sum->probes, KCOST_TALLY_LOST) +
				(misses > taps->misses_before ? misses - taps->misses_before : 0)));
	if (taps->smi.plan && !readings->dropped[KCOST_COLUMN_INSTRUCTIONS]) {
		json_object_set_new(run, "smis", json_integer(sum->smi.values[0]));
		if (sum->smi.values[0])
			kcost_raw_flag(run, "smi");
	}
	if (totals->windows != 1)
		json_object_set_new(run, "windows", json_integer(totals->windows));
}
