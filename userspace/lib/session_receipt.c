// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* A session as a receipt: a row for each name, and a run for each thread that entered it. */
#include "lib/error.h"
#include "lib/members.h"
#include "lib/raw.h"
#include "lib/save.h"
#include "lib/session.h"

struct draft {
	json_t *raw;
	json_t *repeats; /* by name: its runs so far */
	json_int_t most_repeats;
	uint64_t misses;
};

static json_int_t next_repeat(struct draft *draft, const char *name)
{
	json_int_t repeat = json_integer_value(json_object_get(draft->repeats, name));

	if (!repeat) {
		json_array_append_new(array_under(draft->raw, "rows"),
				      json_pack("{ss}", "name", name));
		json_array_append_new(
			array_under(draft->raw, "cells"),
			json_pack("{ss si si si}", "row", name, "n", 1, "iters", 1, "units", 1));
	}
	json_object_set_new(draft->repeats, name, json_integer(repeat + 1));
	if (repeat >= draft->most_repeats)
		draft->most_repeats = repeat + 1;
	return repeat;
}

static void add_run(struct draft *draft, const char *name, const struct kcost_region *region)
{
	const struct kcost_taps *taps = &region->thread->taps;
	uint64_t origin_ns = region->thread->session->origin_ns;
	struct kcost_readings readings;
	struct kcost_totals totals;
	json_t *run;

	kcost_region_readings(region, &totals, &readings);
	if (!totals.windows)
		return;
	run = json_pack("{ss si si sI si si sI sI sI}", "row", name, "n", 1, "pass", 0, "repeat",
			next_repeat(draft, name), "scale", 1, "iters", 1, "begin_ns",
			(json_int_t)(totals.begin_ns - origin_ns), "end_ns",
			(json_int_t)(totals.end_ns - origin_ns), "windows",
			(json_int_t)totals.windows);
	kcost_readings_write(taps, &totals, &readings, draft->misses, run);
	json_array_append_new(array_under(draft->raw, "runs"), run);
}

static void add_runs(const struct kcost_session *session, struct draft *draft)
{
	const char *name;
	json_t *address;

	kcost_threads_lock();
	for (const struct kcost_thread *thread = session->threads; thread; thread = thread->next)
		json_object_foreach(thread->regions, name, address)
			add_run(draft, name, kcost_region_at(address));
	kcost_threads_unlock();
}

static void add_overhead(const struct kcost_session *session, json_t *raw)
{
	json_t *overhead = object_under(object_under(raw, "sources"), "overhead");

	for (int i = 0; i < session->meter->slot_count; i++) {
		const struct kcost_slot *slot = &session->meter->slots[i];

		if (kcost_slot_filled(slot) && !session->overhead.dropped[i])
			json_object_set_new(overhead, slot->column.name,
					    json_integer(session->overhead.value[i]));
	}
}

int kcost_save_receipt(struct kcost_session *session, const char *path)
{
	json_auto_t *receipt = NULL, *repeats = json_object();
	struct draft draft = { .repeats = repeats };

	KCOST_TRY(kcost_threads_check(session));
	if (!path)
		return kcost_fail(KCOST_BAD_INPUT, "the path is NULL");
	receipt = json_pack("{si so}", "format", KCOST_FORMAT, "raw",
			    json_deep_copy(session->header));
	if (!receipt || !repeats)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	draft.raw = json_object_get(receipt, "raw");
	draft.misses = kcost_meter_misses(session->meter);
	kcost_meter_describe(session->meter, draft.raw);
	add_overhead(session, draft.raw);
	add_runs(session, &draft);
	if (!draft.most_repeats)
		return kcost_fail(KCOST_BAD_INPUT,
				  "no region has a finished window; call kcost_end() first");
	json_object_set_new(draft.raw, "schedule",
			    json_pack("{si s[i] s[{sI}]}", "seed", 0, "scales", 1, "passes",
				      "repeats", draft.most_repeats));
	return kcost_save_json(path, receipt);
}
