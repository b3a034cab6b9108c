// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/control.h"

#include <math.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/control.h"
#include "receipt/ledger.h"
#include "report/figure.h"
#include "report/view.h"

static void number_cell(struct table *table, const json_t *object, const char *path)
{
	double value = number_at(object, path);

	table_cell(table, TONE_PLAIN, isnan(value) ? "" : figure_count(value).text);
}

static void add_verdict(struct page *page, const json_t *control, const json_t *analysis)
{
	bool settled = text_is(analysis, "verdict", "ONE_PER_INTERRUPT") ||
		       text_is(analysis, "verdict", "NO_EFFECT");
	const char *remedy = text_at(control, "counters.instructions.remedy");

	page_fact(page, "Verdict", settled ? TONE_GOOD : TONE_WARNING, "%s, side %s",
		  shown_at(analysis, "verdict"), shown_at(analysis, "side"));
	page_fact(page, "Why", TONE_PLAIN, "%s", shown_at(analysis, "why"));
	page_fact(page, "Side", TONE_PLAIN, "%s", shown_at(analysis, "side_why"));
	if (remedy)
		page_fact(page, "Remedy", TONE_STRONG, "%s", remedy);
}

static void add_import(struct page *page, const json_t *control)
{
	page_fact(page, "Imported", TONE_WARNING, "not measured by kcost; source: %s",
		  text_at(control, "source") ?: "not given");
	page_fact(page, "Observed on", TONE_PLAIN, "%s",
		  text_at(control, "cpu_model") ?: "a CPU that the file does not name");
}

static void add_confounders(struct page *page, const json_t *confounders)
{
	static const char *const names[][2] = {
		{ "faults", "faults" },
		{ "migrations", "migrations" },
		{ "smis", "SMIs" },
		{ "nmis", "NMIs" },
		{ "unexplained_returns", "unexplained returns" },
	};
	g_autoptr(GString) list = g_string_new("");

	for (size_t i = 0; i < KCOST_COUNT(names); i++) {
		double total = number_at(json_object_get(confounders, names[i][0]), "total");

		list_add(list, "%s %s", names[i][1],
			 isnan(total) ? "unknown" : figure_count(total).text);
	}
	page_fact(page, "Confounders", TONE_PLAIN, "%s", list->str);
}

static void add_method(struct page *page, const json_t *control, const json_t *analysis)
{
	const json_t *hypervisor = json_object_get(control, "hypervisor");

	page_fact(page, "Loop", TONE_PLAIN, "%s turns on CPU %lld, %zu runs; interrupts from %s",
		  figure_count(number_at(control, "turns")).text, integer_at(control, "cpu"),
		  json_array_size(json_object_get(control, "runs")),
		  shown_at(control, "irq_source"));
	page_fact(page, "Returns by", TONE_PLAIN, "%s, %s",
		  text_at(control, "return_path") ?: "an unknown path",
		  json_is_true(hypervisor)    ? "under a hypervisor"
		  : json_is_false(hypervisor) ? "with no hypervisor"
					      : "perhaps under a hypervisor");
	add_confounders(page, json_object_get(analysis, "confounders"));
	if (json_object_get(control, "taken_from"))
		page_fact(page, "Taken from", TONE_PLAIN, "the receipt started %s",
			  shown_at(control, "taken_from.started"));
}

static void add_rate_points(struct page *page, const json_t *control, const json_t *points)
{
	struct table *table = page_table(page, "Points: the median of each rate's runs");
	const json_t *point;
	size_t i;

	table_column(table, COLUMN_KEY, "injection");
	table_column(table, COLUMN_NUMBER, "Hz");
	table_column(table, COLUMN_NUMBER, "wall");
	table_group(table, "interrupts");
	table_column(table, COLUMN_NUMBER, "injected");
	table_column(table, COLUMN_NUMBER, "observed");
	table_group(table, text_is(control, "domain", "both")
				   ? "user plus kernel, over the known count"
				   : "user-domain excess over the known count");
	for (const char *const *counter = control_counters; *counter; counter++)
		table_column(table, COLUMN_NUMBER, *counter);
	json_array_foreach(points, i, point) {
		table_cell(table, TONE_PLAIN, shown_at(point, "kind"));
		number_cell(table, point, "rate_hz");
		table_cell(table, TONE_PLAIN, figure_time(number_at(point, "wall_ns")).text);
		number_cell(table, point, "injected");
		number_cell(table, point, "irqs");
		for (const char *const *counter = control_counters; *counter; counter++)
			number_cell(table, json_object_get(point, "excess"), *counter);
	}
}

/* Each counter has runs of its own, so the series stand side by side. */
static void add_imported_points(struct page *page, const json_t *points)
{
	struct table *table = page_table(
		page, "Imported points: excess over the expected count, or the smallest");
	json_auto_t *all_series = json_array();
	json_t *point, *series;
	size_t i, rows = 0;

	for (const char *const *counter = control_counters; *counter; counter++) {
		series = json_array();
		json_array_foreach(points, i, point) {
			json_t *excess =
				json_object_get(json_object_get(point, "excess"), *counter);

			if (excess)
				json_array_append_new(series,
						      json_pack("{sO* sO}", "irqs",
								json_object_get(point, "irqs"),
								"excess", excess));
		}
		rows = MAX(rows, json_array_size(series));
		json_array_append_new(all_series, series);
		table_group(table, *counter);
		table_column(table, COLUMN_NUMBER, "irqs");
		table_column(table, COLUMN_NUMBER, "excess");
	}
	for (size_t row = 0; row < rows; row++) {
		json_array_foreach(all_series, i, series) {
			number_cell(table, json_array_get(series, row), "irqs");
			number_cell(table, json_array_get(series, row), "excess");
		}
	}
}

static void add_fit(struct table *table, const char *name, const json_t *fit)
{
	const char *verdict = text_at(fit, "verdict") ?: "";

	for (const char *const *counter = control_counters; *counter; counter++) {
		const json_t *line = json_object_get(json_object_get(fit, "slopes"), *counter);

		if (!line)
			continue;
		table_cell(table, TONE_PLAIN, name);
		table_cell(table, TONE_PLAIN, *counter);
		table_cellf(table, TONE_STRONG, "%.3f", number_at(line, "slope"));
		table_cellf(table, TONE_PLAIN, "%.3f to %.3f", number_at(line, "low"),
			    number_at(line, "high"));
		table_cell(table, TONE_PLAIN, verdict);
		verdict = "";
	}
}

static void add_slopes(struct page *page, const json_t *analysis)
{
	struct table *table = page_table(page, "Slopes: extra counts for each interrupt");
	const json_t *kinds = json_object_get(analysis, "kinds"), *fit;
	size_t i;

	table_column(table, COLUMN_KEY, "points");
	table_column(table, COLUMN_KEY, "counter");
	table_column(table, COLUMN_NUMBER, "slope");
	table_column(table, COLUMN_NUMBER, "95 % interval");
	table_column(table, COLUMN_TEXT, "verdict");
	add_fit(table, "all", analysis);
	json_array_foreach(kinds, i, fit)
		if (json_array_size(kinds) > 1)
			add_fit(table, shown_at(fit, "kind"), fit);
}

static void add_literal(struct page *page, const json_t *literal)
{
	static const char *const counters[] = { "instructions", "branches" };

	if (!json_object_size(literal))
		return;

	struct table *table =
		page_table(page, "The contract's comparison: most interrupts against fewest");

	table_column(table, COLUMN_KEY, "counter");
	table_column(table, COLUMN_NUMBER, "interrupt delta");
	table_column(table, COLUMN_NUMBER, "count delta");
	for (size_t i = 0; i < KCOST_COUNT(counters); i++) {
		const json_t *deltas = json_object_get(literal, counters[i]);

		table_cell(table, TONE_PLAIN, counters[i]);
		table_cell(table, TONE_PLAIN, figure_count(number_at(deltas, "irqs")).text);
		table_cell(table, TONE_PLAIN, figure_count(number_at(deltas, "delta")).text);
	}
}

static void add_side_samples(struct page *page, const json_t *all_series)
{
	static const char *const columns[][2] = {
		{ "return", "k-1: return" },
		{ "entry", "k: entry" },
		{ "none", "0: neither" },
		{ "other", "other" },
	};
	struct table *table =
		page_table(page, "Side arm: the counter inside the k-th entry, k >= 2");
	const json_t *series;
	size_t i;

	table_column(table, COLUMN_KEY, "counter");
	table_column(table, COLUMN_KEY, "fence");
	table_column(table, COLUMN_NUMBER, "samples");
	table_group(table, "with an excess of");
	for (size_t c = 0; c < KCOST_COUNT(columns); c++)
		table_column(table, COLUMN_NUMBER, columns[c][1]);
	json_array_foreach(all_series, i, series) {
		table_cell(table, TONE_PLAIN, shown_at(series, "counter"));
		table_cell(table, TONE_PLAIN, shown_at(series, "fence"));
		number_cell(table, series, "samples");
		for (size_t c = 0; c < KCOST_COUNT(columns); c++)
			number_cell(table, series, columns[c][0]);
	}
}

/* With no instruction counter, the verdict's reason stands for all that is missing. */
static void add_absent(struct page *page, const json_t *control, const json_t *analysis)
{
	if (text_is(analysis, "verdict", "NOT_MEASURABLE"))
		return;
	for (const char *const *counter = control_counters; *counter; counter++) {
		const char *why = text_at(
			json_object_get(json_object_get(control, "counters"), *counter), "why");

		if (why)
			page_item(page, TONE_QUIET, "%s was not counted: %s.", *counter, why);
	}
	if (text_at(control, "side.why") && !text_is(analysis, "verdict", "ONE_PER_INTERRUPT"))
		page_item(page, TONE_QUIET, "The side arm did not run: %s.",
			  text_at(control, "side.why"));
}

void report_control(struct page *page, const json_t *receipt)
{
	const json_t *control = value_at(receipt, "raw.control");
	const json_t *analysis = value_at(receipt, "derived.control"), *remark;
	const json_t *points = json_object_get(analysis, "points");
	bool imported = text_is(control, "origin", "imported");
	size_t i;

	if (!control || !analysis)
		return;
	page_heading(page, "Interrupt control (F-KC-6)");
	add_verdict(page, control, analysis);
	if (imported)
		add_import(page, control);
	else
		add_method(page, control, analysis);
	if (imported)
		add_imported_points(page, points);
	else
		add_rate_points(page, control, points);
	add_slopes(page, analysis);
	add_literal(page, json_object_get(analysis, "literal"));
	add_side_samples(page, json_object_get(analysis, "side_samples"));
	report_control_plots(page, analysis);
	json_array_foreach(json_object_get(analysis, "remarks"), i, remark)
		if (json_is_string(remark))
			page_item(page, TONE_WARNING, "%s", json_string_value(remark));
	add_absent(page, control, analysis);
}
