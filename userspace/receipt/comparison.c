// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/comparison.h"

#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "receipt/change.h"
#include "receipt/emulation.h"

static int check_comparable(const json_t *a, const json_t *b)
{
	if (!text_is(a, "kind", text_at(b, "kind")))
		return kcost_fail(KCOST_BAD_INPUT,
				  "a %s receipt and a %s receipt measure different things; give "
				  "two of one kind",
				  text_at(a, "kind"), text_at(b, "kind"));
	if (text_is(a, "kind", "control"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "a control has no costs to compare; `kcost report` prints each");
	if (!text_is(a, "campaign.file.name", text_at(b, "campaign.file.name")))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"\"%s\" and \"%s\" are different campaigns, which are never mixed (F-KC-4)",
			text_at(a, "campaign.file.name"), text_at(b, "campaign.file.name"));
	if (!text_is(a, "counters", text_at(b, "counters")))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"simulated and measured counts cannot be compared; make both receipts "
			"with the same --counters");
	if (true_at(a, "own_windows") != true_at(b, "own_windows"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "a whole command cannot be compared with the windows that one "
				  "opened; make both receipts with --control, or neither");
	if (is_emulated(a) != is_emulated(b))
		return kcost_fail(KCOST_BAD_INPUT,
				  "an emulated CPU cannot be compared with a real one; make both "
				  "receipts on one kind");
	return 0;
}

static json_t *as_text(const json_t *value)
{
	if (json_is_string(value))
		return json_incref((json_t *)value);
	if (!value || json_is_null(value))
		return json_string("none");

	char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
	json_t *text = text_json(dump);

	free(dump);
	return text;
}

static void add_difference(json_t *comparison, const char *whose, const char *what, const json_t *a,
			   const json_t *b)
{
	if ((a || b) && !json_equal(a, b))
		json_array_append_new(value_at(comparison, "differences"),
				      json_pack("{sososo}", "what",
						text_jsonf("%s %s", whose, what), "before",
						as_text(a), "after", as_text(b)));
}

static void add_differences(json_t *comparison, const char *whose, const char *const *paths,
			    const json_t *a, const json_t *b)
{
	for (; *paths; paths++)
		add_difference(comparison, whose, *paths, value_at(a, *paths), value_at(b, *paths));
}

static void add_setting(json_t *comparison, const json_t *a, const json_t *b)
{
	static const char *const paths[] = { "tool.version",
					     "campaign.sha256",
					     "campaign.vectors_sha256",
					     "census.commit",
					     "census.sources_sha256",
					     "sources.module.version",
					     "sources.cachegrind.version",
					     "columns.syscalls.source",
					     "columns.syscalls.why",
					     NULL };
	json_auto_t *host = json_copy(value_at(a, "host"));

	json_object_update(host, value_at(b, "host"));
	json_object_del(host, "boot_id");

	g_autofree const char **keys = sorted_keys(host);

	for (const char **key = keys; *key; key++)
		add_difference(comparison, "host", *key, json_object_get(value_at(a, "host"), *key),
			       json_object_get(value_at(b, "host"), *key));
	add_differences(comparison, "receipt", paths, a, b);
}

static void add_row_setting(json_t *comparison, const struct ledger_cell *a,
			    const struct ledger_cell *b)
{
	static const char *const paths[] = { "name", "cpus", "toolchain.version", "toolchain.flags",
					     NULL };
	json_auto_t *first = json_integer(a->iters), *second = json_integer(b->iters);

	add_differences(comparison, b->row->name, paths, a->row->json, b->row->json);
	add_difference(comparison, b->row->name, "K", first, second);
}

static void add_cell(json_t *comparison, struct side before, struct side after)
{
	if (after.cell == after.cell->row->cells->pdata[0])
		add_row_setting(comparison, before.cell, after.cell);
	LEDGER_COLUMNS(column, after.ledger) {
		after.column = column;
		before.column = ledger_column(before.ledger, column->name);

		json_t *change = before.column ? change_between(before, after) : NULL;

		if (change)
			json_array_append_new(value_at(comparison, "changes"), change);
	}
}

static bool has_figures(const struct ledger_cell *cell)
{
	return cell && cell->runs->len && !value_at(cell->row->json, "error");
}

/* Two lone commands are a pair whatever their names, as ./old and ./new are. */
static const struct ledger_cell *partner(const struct ledger *own, const struct ledger_cell *cell,
					 const struct ledger *other)
{
	bool command = ledger_is(own, "stat") || ledger_is(own, "marginal");

	if (command && own->cell_count == 1 && other->cell_count == 1)
		return other->cells;
	return ledger_cell(other, cell->row->name, cell->n);
}

static bool failed(const struct ledger_cell *cell)
{
	if (!cell)
		return false;
	LEDGER_RUNS(run, cell->runs)
		if (integer_at(run->json, "exit"))
			return true;
	return value_at(cell->row->json, "error");
}

static void add_unpaired(json_t *comparison, const struct ledger *own, const struct ledger *other,
			 const char *side)
{
	LEDGER_EACH(cell, own->cells, own->cell_count) {
		const struct ledger_cell *twin = partner(own, cell, other);
		bool broke = failed(twin) && !failed(cell);

		if (has_figures(cell) && (broke || !has_figures(twin)))
			json_array_append_new(value_at(comparison, "unpaired"),
					      json_pack("{sssIsssb}", "row", cell->row->name, "n",
							cell->n, "only_in", side, "failed", broke));
	}
}

static void caution_if_cut_short(json_t *comparison, const json_t *raw, const char *which)
{
	if (value_at(raw, "interrupted"))
		json_array_append_new(array_under(comparison, "cautions"),
				      text_jsonf("the %s receipt was cut short: %s", which,
						 text_at(raw, "interrupted")));
}

int comparison_make(const json_t *before, const json_t *after, json_t **result)
{
	g_autoptr(Ledger) a = NULL, b = NULL;

	KCOST_TRY(check_comparable(value_at(before, "raw"), value_at(after, "raw")));
	KCOST_TRY(ledger_open(value_at(before, "raw"), &a));
	KCOST_TRY(ledger_open(value_at(after, "raw"), &b));

	json_auto_t *comparison = json_pack("{sssssbs[]s[]s[]}", "kind", text_at(a->raw, "kind"),
					    "counters", text_at(a->raw, "counters"), "admitted",
					    text_is(before, "derived.standing", "ADMITTED") &&
						    text_is(after, "derived.standing", "ADMITTED"),
					    "differences", "changes", "unpaired");

	if (is_emulated(a->raw))
		json_object_set_new(comparison, "emulated", json_true());
	add_setting(comparison, a->raw, b->raw);
	caution_if_cut_short(comparison, a->raw, "first");
	caution_if_cut_short(comparison, b->raw, "second");
	LEDGER_EACH(cell, b->cells, b->cell_count) {
		const struct ledger_cell *twin = partner(b, cell, a);

		if (!has_figures(cell) || !has_figures(twin) || failed(cell) != failed(twin))
			continue;
		if (failed(cell))
			json_array_append_new(
				array_under(comparison, "cautions"),
				text_jsonf("%s failed in both receipts", cell->row->name));
		add_cell(comparison, (struct side){ a, twin }, (struct side){ b, cell });
	}
	add_unpaired(comparison, a, b, "before");
	add_unpaired(comparison, b, a, "after");

	const json_t *changes = value_at(comparison, "changes");

	if (!json_array_size(changes) &&
	    !true_at(json_array_get(value_at(comparison, "unpaired"), 0), "failed"))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"the receipts have no measured row in common; rows are paired by name");
	*result = g_steal_pointer(&comparison);
	return 0;
}

static bool is_judged(const json_t *change)
{
	return !text_is(change, "result", "not-compared") &&
	       !text_is(change, "result", "ambient") && !text_is(change, "result", "no-interval");
}

/* From a baseline of 0 any rise is past the limit. A side with only a range gives its low end. */
static bool exceeds(const json_t *change, double percent)
{
	const json_t *rise = value_at(change, "percent");

	if (!json_is_number(rise))
		rise = value_at(change, "percent_low");
	if (text_is(change, "result", "higher"))
		return !json_is_number(rise) || json_number_value(rise) > percent;
	return text_is(change, "result", "turned-nonlinear");
}

static int check_named(const json_t *changes, const char *const *counters)
{
	for (; counters && *counters; counters++)
		if (!find_by_text(changes, "counter", *counters))
			return kcost_fail(KCOST_BAD_INPUT,
					  "--judge: the receipts share no counter named \"%s\"",
					  *counters);
	return 0;
}

int comparison_limit(json_t *comparison, double percent, const char *const *counters)
{
	static const char *const measured[] = { "instructions", "cycles", "cpu_ns", "wall_ns",
						NULL };
	static const char *const simulated[] = { "instructions", NULL };
	json_t *failures = array_under(comparison, "failures"), *item;
	size_t judged = 0, unjudged = 0, i;

	json_array_foreach(value_at(comparison, "unpaired"), i, item)
		if (true_at(item, "failed") && text_is(item, "only_in", "before"))
			json_array_append(failures, item);
	if (!json_array_size(failures))
		KCOST_TRY(check_named(value_at(comparison, "changes"), counters));
	counters = counters ?: text_is(comparison, "counters", "simulated") ? simulated : measured;
	json_array_foreach(value_at(comparison, "changes"), i, item) {
		if (!g_strv_contains(counters, text_at(item, "counter")))
			continue;
		judged += is_judged(item);
		unjudged += !is_judged(item);
		if (exceeds(item, percent))
			json_array_append(failures, item);
	}
	json_object_set_new(comparison, "limit",
			    json_pack("{sfsIsI}", "percent", percent, "judged", (json_int_t)judged,
				      "unjudged", (json_int_t)unjudged));
	if (!judged && !json_array_size(failures))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"--fail-above has no figure with an interval to judge; measure with more "
			"repeats or with --counters simulated, or name others with --judge");
	return 0;
}
