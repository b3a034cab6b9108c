// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/derive.h"
#include "receipt/series.h"

/* The columns that measure how much work was done. */
static const char *const work_columns[] = { "instructions", "cycles", "cpu_ns", "wall_ns" };

struct priced {
	const char *row;
	double marginal, low, high;
};

static json_t *points_json(const struct linearity *judged)
{
	json_t *points = json_array();

	LEDGER_EACH(point, judged->points, SCALES)
		json_array_append_new(points, json_pack("{sfsIsI}", "median", point->median, "min",
							(json_int_t)point->min, "max",
							(json_int_t)point->max));
	return points;
}

static json_t *range_json(const struct linearity *judged, double units)
{
	double a = judged->first.median, b = judged->second.median;
	double low = fmin(judged->overall.low, fmin(a, b));
	double high = fmax(judged->overall.high, fmax(a, b));

	return json_pack("{sfsf}", "low", fmax(low, 0) / units, "high", fmax(high, 0) / units);
}

static json_t *cell_json(const struct ledger_cell *cell, const struct ledger_column *column,
			 const struct linearity *judged, bool with_range)
{
	json_t *json = json_pack("{sOsIssssss*}", "row", json_object_get(cell->row->json, "name"),
				 "n", cell->n, "counter", column->name, "verdict",
				 verdict_name(judged->verdict), "why", judged->why);

	if (judged->verdict != VERDICT_NOT_MEASURED)
		json_object_set_new(json, "points", points_json(judged));
	if (judged->verdict == VERDICT_LINEAR) {
		json_object_set_new(json, "marginal",
				    json_real(judged->first.median / cell->units));
		json_object_set_new(json, "rsd", json_real(judged->first.rsd));
		json_object_set_new(json, "fixed",
				    json_real(judged->points[0].median - judged->first.median));
	}
	if (judged->verdict == VERDICT_NONLINEAR)
		json_object_set_new(json, "within_noise", json_boolean(judged->within_noise));
	if (judged->verdict == VERDICT_UNRESOLVED && !judged->scant && with_range &&
	    text_is(column->json, "unit", "ns"))
		json_object_set_new(json, "range", range_json(judged, cell->units));
	return json;
}

/* Growth that the repeats agree on may be small; growth that they dispute must be large. */
static bool grows(const struct linearity *judged)
{
	return judged->verdict != VERDICT_NOT_MEASURED &&
	       judged->points[2].median >
		       judged->points[0].median * (judged->overall.low > 0 ? 1.1 : 2);
}

static bool ignores_count(const struct ledger *ledger, const struct linearity *judged)
{
	const struct ledger_column *first = (void *)ledger->columns->data;
	bool measured = false;

	for (size_t i = 0; i < ledger->columns->len; i++)
		if (judged[i].verdict == VERDICT_LINEAR)
			return false;
	for (size_t i = 0; i < KCOST_COUNT(work_columns); i++) {
		const struct ledger_column *column = ledger_column(ledger, work_columns[i]);

		if (column && grows(&judged[column - first]))
			return false;
		measured |= column && judged[column - first].verdict != VERDICT_NOT_MEASURED &&
			    !judged[column - first].scant;
	}
	return measured;
}

static void derive_cell(const struct ledger *ledger, const struct ledger_cell *cell,
			json_t *derived)
{
	g_autofree struct linearity *judged = g_new0(struct linearity, ledger->columns->len + 1);
	json_t *cells = json_object_get(derived, "cells");
	bool with_range = !ledger->campaign;
	size_t i = 0;

	LEDGER_COLUMNS(column, ledger)
		judged[i++] = series_judge(ledger, cell, column);
	if (!ledger->campaign && ignores_count(ledger, judged)) {
		with_range = false;
		note_add(derived, "ignores-count", cell->row,
			 "Its cost does not grow from K to 4K, so it is not priced: it ignores its "
			 "count, or K is too small to show.");
	}
	i = 0;
	LEDGER_COLUMNS(column, ledger)
		json_array_append_new(cells, cell_json(cell, column, &judged[i++], with_range));
}

static int by_marginal(const void *first, const void *second)
{
	const struct priced *a = first, *b = second;

	return (a->marginal > b->marginal) - (a->marginal < b->marginal) ?: strcmp(a->row, b->row);
}

static void rank(const struct ledger *ledger, const struct ledger_column *column, json_t *derived)
{
	g_autofree struct priced *order = g_new(struct priced, ledger->cell_count);
	size_t count = 0;

	LEDGER_EACH(cell, ledger->cells, ledger->cell_count) {
		struct linearity judged = series_judge(ledger, cell, column);

		if (judged.verdict == VERDICT_LINEAR)
			order[count++] =
				(struct priced){ cell->row->name, judged.first.median / cell->units,
						 judged.first.low / cell->units,
						 judged.first.high / cell->units };
	}
	if (count < 2)
		return;
	qsort(order, count, sizeof(*order), by_marginal);
	for (size_t i = 0; i < count; i++) {
		const struct priced *dearer = &order[i ?: 1];

		json_array_append_new(array_under(derived, "ranking"),
				      json_pack("{sssssIsfsb}", "row", order[i].row, "counter",
						column->name, "rank", (json_int_t)i + 1, "ratio",
						order[i].marginal / order[0].marginal, "distinct",
						dearer->low > dearer[-1].high));
	}
}

void derive_cells(const struct ledger *ledger, json_t *derived)
{
	array_under(derived, "cells");
	LEDGER_EACH(cell, ledger->cells, ledger->cell_count)
		derive_cell(ledger, cell, derived);
	if (ledger->campaign || ledger->cell_count < 2)
		return;
	for (size_t i = 0; i < KCOST_COUNT(work_columns); i++) {
		const struct ledger_column *column = ledger_column(ledger, work_columns[i]);

		/* Simulated counts compare a program only with itself. */
		if (column && !true_at(ledger_pass(ledger, column->pass), "simulated"))
			rank(ledger, column, derived);
	}
}
