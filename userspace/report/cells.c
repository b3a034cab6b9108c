// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/cells.h"

#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"

static const struct {
	const char *label;
	double scale;
} points[] = { { "K", 1 }, { "2K", 2 }, { "4K", 4 } };

bool cell_is(const json_t *cell, const char *verdict)
{
	return text_is(cell, "verdict", verdict);
}

enum tone cell_tone(const json_t *cell)
{
	if (cell_is(cell, "LINEAR"))
		return TONE_GOOD;
	if (cell_is(cell, "NONLINEAR") && !true_at(cell, "within_noise"))
		return TONE_BAD;
	return cell_is(cell, "NONLINEAR") || cell_is(cell, "UNRESOLVED") ? TONE_WARNING
									 : TONE_QUIET;
}

const char *cell_verdict(const json_t *cell)
{
	return true_at(cell, "within_noise") ? "NONLINEAR*" : text_at(cell, "verdict") ?: FIGURE_ABSENT;
}

struct figure cell_marginal(const struct view_column *column, const json_t *cell)
{
	struct figure cost = figure_in(column->unit, number_at(cell, "marginal"));

	if (!cell_is(cell, "LINEAR"))
		return (struct figure){ "" };
	if (column->once)
		return cost;
	return figure_join(cost, " ", figure_spread(number_at(cell, "rsd")).text);
}

double cell_point(const json_t *cell, size_t point, const char *key)
{
	return number_at(json_array_get(value_at(cell, "points"), point), key);
}

/* How far the furthest repeat is from its median; not as a share where a median is 0 or small. */
static struct figure points_spread(const struct view_column *column, const json_t *cell)
{
	double distance = 0, share = 0, least = INFINITY;

	for (size_t i = 0; i < KCOST_COUNT(points); i++) {
		double median = cell_point(cell, i, "median");
		double furthest = fmax(cell_point(cell, i, "max") - median,
				       median - cell_point(cell, i, "min"));

		distance = fmax(distance, furthest);
		share = fmax(share, furthest / median);
		least = fmin(least, median);
	}
	if (least >= 100 && share < 10)
		return figure_spread(share);
	if (is_below_resolution(column, least + distance))
		return (struct figure){ "" };
	return figure_join((struct figure){ "±" }, "",
			   distance ? reading_figure(column, distance, false).text : "0");
}

void points_columns(struct table *table)
{
	for (size_t i = 0; i < KCOST_COUNT(points); i++)
		table_column(table, COLUMN_NUMBER, points[i].label);
	table_column(table, COLUMN_NUMBER, "spread");
}

void points_cells(struct table *table, const struct view_column *column, const json_t *cell,
		  bool exact)
{
	bool spread = value_at(cell, "points") && !column->once;

	for (size_t i = 0; i < KCOST_COUNT(points); i++)
		table_cell(table, TONE_PLAIN,
			   reading_figure(column, cell_point(cell, i, "median"), exact).text);
	table_cell(table, TONE_QUIET, spread ? points_spread(column, cell).text : "");
}

static struct figure fixed_cost(const struct view_column *column, const json_t *cell)
{
	double fixed = number_at(cell, "fixed");

	if (!cell_is(cell, "LINEAR"))
		return (struct figure){ "" };
	return reading_figure(column, fixed, false);
}

void cell_table(struct table *table, const struct view *view, const json_t *place)
{
	g_autofree char *per = g_strconcat("per ", view_unit_of_work(view), NULL);
	const struct view_column *above = NULL;

	table_column(table, COLUMN_KEY, "");
	table_column(table, COLUMN_TEXT, "verdict");
	table_column(table, COLUMN_NUMBER, per);
	table_column(table, COLUMN_NUMBER, "fixed");
	table_group(table, "median per window");
	points_columns(table);
	for (const struct view_column *column = view->columns; column->name; column++) {
		const json_t *cell = view_cell(view, shown_at(place, "row"), integer_at(place, "n"),
					       column->name);

		if (column->why || !cell ||
		    (column->family == FAMILY_ROW && !value_at(cell, "points")))
			continue;
		if (!above || above->family != column->family)
			table_band(table, view_heading(view, column->family));
		above = column;
		table_cell(table, TONE_PLAIN, column->name);
		table_cell(table, cell_tone(cell), cell_verdict(cell));
		table_cell(table, TONE_STRONG, cell_marginal(column, cell).text);
		table_cell(table, TONE_PLAIN, fixed_cost(column, cell).text);
		points_cells(table, column, cell, view->wide);
	}
}

void cell_legend(struct page *page)
{
	static const char *const meanings[][2] = {
		{ "FLAT",
		  "the medians differ no more than the repeats do, which can hide a growth" },
		{ "UNRESOLVED", "too noisy, or too few repeats, to price" },
		{ "NONLINEAR", "the slopes differ" },
		{ "NONLINEAR*", "the slopes differ, but within noise" },
	};
	g_autoptr(GString) legend = g_string_new(NULL);

	for (size_t i = 0; i < KCOST_COUNT(meanings); i++)
		if (page_has_cell(page, meanings[i][0]))
			g_string_append_printf(legend, "%s: %s. ", meanings[i][0], meanings[i][1]);
	page_paragraph(
		page, TONE_QUIET,
		"%sOnly a LINEAR cost is priced, ± its relative standard deviation. Spread is "
		"how far the furthest repeat lies from its median.",
		legend->str);
}

char *axis_label(const struct view_column *column, const char *per)
{
	return g_strdup_printf("%s per %s",
			       strcmp(column->unit, "count") ? column->unit : column->name, per);
}

struct plot *points_plot(struct page *page, const struct view *view, const char *title,
			 const struct view_column *column)
{
	g_autofree char *caption =
		g_strdup_printf("%s%s%s: %s", title, *title ? ", " : "", column->name,
				view_heading(view, column->family));
	g_autofree char *y_label = axis_label(column, "window");
	g_autofree char *x_label = g_strconcat(view_unit_of_work(view), "s", NULL);
	struct plot *plot = page_plot(page, caption, x_label, y_label);

	plot_tick(plot, 0, "0");
	for (size_t i = 0; i < KCOST_COUNT(points); i++)
		plot_tick(plot, points[i].scale, points[i].label);
	return plot;
}

void points_series(struct plot *plot, int colour, const char *name, const json_t *cell)
{
	g_autofree char *label =
		g_strdup_printf("%s%s%s", name, *name ? ": " : "", cell_verdict(cell));

	plot_series(plot, SERIES_JOINED, colour, label);
	for (size_t i = 0; i < KCOST_COUNT(points); i++)
		plot_point_range(plot, points[i].scale, cell_point(cell, i, "median"),
				 cell_point(cell, i, "min"), cell_point(cell, i, "max"));
}
