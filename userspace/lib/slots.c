// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/slots.h"

#include <string.h>

#include "lib/members.h"

static const char *const source_names[] = {
	[KCOST_FROM_PERF] = "perf_event",     [KCOST_FROM_PROBES] = "probes",
	[KCOST_FROM_MODULE] = "module",	      [KCOST_FROM_CLOCK] = "clock",
	[KCOST_FROM_SCHEDULER] = "scheduler", [KCOST_FROM_RUSAGE] = "rusage",
};

void kcost_slot_fill(struct kcost_slot *slot, enum kcost_source source)
{
	free(KCOST_TAKE(slot->absence));
	slot->source = source;
}

void kcost_slot_miss(struct kcost_meter *meter, struct kcost_slot *slot, enum kcost_source source,
		     const char *absence)
{
	if (slot->source != KCOST_FROM_NOWHERE)
		return;
	slot->source = source;
	slot->absence = strdup(absence);
	meter->out_of_memory |= !slot->absence;
}

int kcost_slot_find(const struct kcost_meter *meter, const char *name)
{
	for (int i = 0; i < meter->slot_count; i++)
		if (meter->slots[i].column.name && strcmp(meter->slots[i].column.name, name) == 0)
			return i;
	return -1;
}

static void describe_absence(const char *absence, json_t *column)
{
	const char *remedy = strstr(absence, "; ");

	json_object_set_new(
		column, "why",
		json_stringn(absence, remedy ? (size_t)(remedy - absence) : strlen(absence)));
	if (remedy)
		json_object_set_new(column, "remedy", json_string(remedy + 2));
}

static void describe_slot(const struct kcost_slot *slot, json_t *raw)
{
	json_t *column = kcost_column_declare(raw, &slot->column, source_names[slot->source]);

	if (slot->absence) {
		describe_absence(slot->absence, column);
		return;
	}
	if (slot->source == KCOST_FROM_PERF)
		json_object_set_new(column, "event", json_string(slot->event.name));
	if (slot->module_witnesses)
		json_object_set_new(column, "witness", json_string("module"));
	if (slot->pass)
		json_object_set_new(column, "pass", json_integer(slot->pass));
}

static json_t *describe_recipe(const struct kcost_meter *meter, const struct kcost_recipe *recipe,
			       int pass)
{
	json_t *events = json_object();

	for (int i = 0; i < recipe->size; i++)
		json_object_set_new(
			events, meter->slots[recipe->slots[i]].column.name,
			json_pack("{si so}", "type", (int)recipe->events[i].type, "config",
				  json_sprintf("0x%llx",
					       (unsigned long long)recipe->events[i].config)));
	return json_pack("{ss si so}", "pmu", recipe->pmu, "pass", pass, "events", events);
}

static json_t *describe_pmu(const struct kcost_meter *meter)
{
	json_t *groups = json_array();

	for (int pass = 0; pass < meter->passes; pass++)
		for (int i = 0; i < meter->hardware[pass]->size; i++)
			json_array_append_new(
				groups,
				describe_recipe(meter, &meter->hardware[pass]->recipes[i], pass));
	return json_pack("{sb ss so}", "hybrid", meter->pmu_count > 1, "smi",
			 meter->smi ? "counted" : "unknown", "groups", groups);
}

static json_int_t nearest_ns(uint64_t picoseconds)
{
	return (picoseconds + 500) / 1000;
}

static json_t *describe_calibration(const struct kcost_calibration *calibration)
{
	return json_pack("{sI sI sI sI}", "syscall_missed_ns", nearest_ns(calibration->missed_ps),
			 "syscall_included_ns", nearest_ns(calibration->included_ps),
			 "syscall_added_ns", nearest_ns(calibration->added_ps),
			 "bystander_added_ns", nearest_ns(calibration->bystander_ps));
}

void kcost_meter_describe(const struct kcost_meter *meter, json_t *raw)
{
	json_t *sources = object_under(raw, "sources");

	for (int i = 0; i < meter->slot_count; i++)
		if (meter->slots[i].column.name)
			describe_slot(&meter->slots[i], raw);
	if (meter->passes)
		json_object_set_new(sources, "pmu", describe_pmu(meter));
	if (meter->probes)
		json_object_set_new(sources, "probes", json_pack("{ss}", "version", KCOST_VERSION));
	if (kcost_slot_filled(&meter->slots[KCOST_COLUMN_SYS_NS]))
		json_object_set_new(sources, "calibration",
				    describe_calibration(kcost_probes_calibration(meter->probes)));
	if (meter->module)
		json_object_set_new(
			sources, "module",
			json_pack("{ss}", "version", kcost_module_version(meter->module)));
}
