// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "report/cells.h"
#include "report/sections.h"

#define FURTHER_COUNTERS "instructions_less_irqs cond_branches l1d_access l1d_miss l1i_miss"

/* The columns of one table, ending in NULL. */
struct choice {
	const struct view_column *columns[12];
	size_t count;
};

static void choose(struct choice *choice, const struct view_column *column)
{
	if (column && choice->count + 1 < KCOST_COUNT(choice->columns))
		choice->columns[choice->count++] = column;
}

/* Those of the names, which spaces part, that were measured. */
static void choose_measured(struct choice *choice, const struct view *view, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, " ", -1);

	for (char **name = list; *name; name++)
		choose(choice, view_measured(view, *name));
}

static bool is_per_window(const struct view_column *column)
{
	return column->family == FAMILY_KERNEL || column->family == FAMILY_PROCESS;
}

/* To save room, the involuntary switches share the column of the voluntary ones. */
static bool is_switches(const struct view_column *column)
{
	return !strcmp(column->name, "switches_voluntary");
}

static void declare_cost(struct table *table, const struct view *view,
			 const struct view_column *column)
{
	bool simulated = column->family == FAMILY_SIMULATED;
	g_autofree char *header = g_strconcat(simulated ? "sim. " : "", column->name, NULL);

	if (column->family == FAMILY_KERNEL)
		table_group(table, "kernel, per window at K");
	else
		table_group(table, view_heading(view, simulated ? FAMILY_USER : column->family));
	table_column(table, COLUMN_NUMBER, is_switches(column) ? "switches" : header);
}

/* Begins the line of an entry of raw.cells, unless its row never ran. */
static bool begin_line(struct table *table, const struct view *view, const json_t *place,
		       const char **above)
{
	const char *row = shown_at(place, "row");

	if (!view_runs(view, row))
		return false;
	if (g_strcmp0(row, *above) != 0)
		table_band(table, row);
	*above = row;
	table_cellf(table, TONE_PLAIN, "%lld", integer_at(place, "n"));
	return true;
}

static const json_t *cell_at(const struct view *view, const json_t *place,
			     const struct view_column *column)
{
	return view_cell(view, shown_at(place, "row"), integer_at(place, "n"), column->name);
}

static void put_cost(struct table *table, const struct view *view, const json_t *place,
		     const struct view_column *column)
{
	static const struct view_column involuntary = { "switches_involuntary" };
	const json_t *cell = cell_at(view, place, column);

	if (!value_at(cell, "points"))
		table_cell(table, TONE_QUIET, FIGURE_ABSENT);
	else if (is_switches(column))
		table_cellf(
			table, TONE_PLAIN, "%s+%s",
			figure_brief(cell_point(cell, 0, "median")).text,
			figure_brief(cell_point(cell_at(view, place, &involuntary), 0, "median"))
				.text);
	else if (is_per_window(column))
		table_cell(table, TONE_PLAIN,
			   reading_figure(column, cell_point(cell, 0, "median"), false).text);
	else if (cell_is(cell, "LINEAR"))
		table_cell(table, TONE_STRONG, cell_marginal(column, cell).text);
	else
		table_cell(table, cell_tone(cell), cell_verdict(cell));
}

static void put_costs(struct table *table, const struct view *view, const struct choice *choice)
{
	const char *above = NULL;
	size_t i;
	json_t *place;

	table_column(table, COLUMN_KEY, "n");
	for (size_t c = 0; c < choice->count; c++)
		declare_cost(table, view, choice->columns[c]);
	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		if (!begin_line(table, view, place, &above))
			continue;
		for (size_t c = 0; c < choice->count; c++)
			put_cost(table, view, place, choice->columns[c]);
	}
}

static void put_main_costs(struct page *page, const struct view *view)
{
	/* These two stand in the table even when absent, so that time is not taken for them. */
	static const struct view_column absent[] = { { "instructions", .family = FAMILY_USER },
						     { "branches", .family = FAMILY_USER } };
	struct choice choice = { 0 };

	for (size_t i = 0; i < KCOST_COUNT(absent); i++)
		choose(&choice, view_measured(view, absent[i].name) ?: &absent[i]);
	choose_measured(&choice, view, "cycles");
	choose(&choice, view_measured(view, "cpu_ns") ?: view_measured(view, "wall_ns"));
	choose_measured(&choice, view, "sys_ns syscalls switches_voluntary irqs");
	if (!view_measured(view, "sys_ns"))
		choose_measured(&choice, view, "rusage_sys_ns");
	if (!view_measured(view, "switches_voluntary"))
		choose_measured(&choice, view, "rusage_switches");
	put_costs(page_table(page, "Cost per transition, with the kernel's work beside it"), view,
		  &choice);
}

static void put_other_costs(struct page *page, const struct view *view)
{
	struct choice choice = { 0 };

	choose_measured(&choice, view, FURTHER_COUNTERS);
	if (choice.count)
		put_costs(page_table(page, "Further counters per transition"), view, &choice);
}

static void put_other_kernel_work(struct page *page, const struct view *view)
{
	struct choice choice = { 0 };

	page_fold(page, "Page faults, and rusage");
	choose_measured(&choice, view, "faults rusage_sys_ns rusage_switches");
	put_costs(page_table(page, "Further kernel work per window at K"), view, &choice);
}

static bool withholds_a_price(const struct view *view, const struct view_column *column)
{
	size_t i;
	json_t *place;

	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		const json_t *cell = cell_at(view, place, column);

		if (value_at(cell, "points") && !cell_is(cell, "LINEAR"))
			return true;
	}
	return false;
}

static const char *short_heading(const struct view *view, const struct view_column *column)
{
	if (column->family == FAMILY_SIMULATED)
		return "simulated user-domain";
	return column->family == FAMILY_USER ? "user-domain" : view_heading(view, column->family);
}

static void put_medians(struct page *page, const struct view *view)
{
	struct table *table = page_table(page, "Raw medians per window");
	struct choice choice = { 0 }, further = { 0 };
	const char *above = NULL;
	size_t i;
	json_t *place;

	choose_measured(&choice, view, "instructions branches cycles");
	choose_measured(&further, view, FURTHER_COUNTERS);
	for (size_t c = 0; c < further.count; c++)
		if (withholds_a_price(view, further.columns[c]))
			choose(&choice, further.columns[c]);
	choose(&choice, view_measured(view, "cpu_ns") ?: view_measured(view, "wall_ns"));
	choose_measured(&choice, view, "sys_ns");
	table_column(table, COLUMN_KEY, "n");
	for (size_t c = 0; c < choice.count; c++) {
		const struct view_column *column = choice.columns[c];
		g_autofree char *header =
			g_strdup_printf("%s, %s", column->name, short_heading(view, column));

		table_group(table, header);
		points_columns(table);
	}
	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		if (!begin_line(table, view, place, &above))
			continue;
		for (size_t c = 0; c < choice.count; c++)
			points_cells(table, choice.columns[c],
				     cell_at(view, place, choice.columns[c]), false);
	}
}

/* Rows that are ten times apart would flatten each other on an even axis. */
static bool wants_logarithm(const struct view *view, const struct view_column *column)
{
	double least = INFINITY, most = 0;
	size_t i;
	json_t *place;

	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		least = fmin(least, number_at(cell_at(view, place, column), "marginal"));
		most = fmax(most, number_at(cell_at(view, place, column), "marginal"));
	}
	return !is_per_window(column) && most > 10 * least;
}

static void put_overview_plot(struct page *page, const struct view *view,
			      const struct view_column *column)
{
	bool per_window = is_per_window(column);
	g_autofree char *title =
		g_strdup_printf("%s: %s", column->name, view_heading(view, column->family));
	g_autofree char *y_label = axis_label(column, per_window ? "window at K" : "transition");
	struct plot *plot = page_plot(page, title, "contexts (n)", y_label);
	double rows = (double)json_array_size(value_at(view->raw, "rows"));
	const char *above = NULL;
	int colour = -1;
	size_t i;
	json_t *entry;

	json_array_foreach(value_at(view->raw, "campaign.file.n"), i, entry)
		plot_tick(plot, log2(json_number_value(entry)),
			  figure_count(json_number_value(entry)).text);
	if (wants_logarithm(view, column))
		plot_logarithmic(plot);
	json_array_foreach(value_at(view->raw, "cells"), i, entry) {
		const json_t *cell = cell_at(view, entry, column);

		if (g_strcmp0(shown_at(entry, "row"), above) != 0)
			plot_series(plot, SERIES_JOINED, ++colour, above = shown_at(entry, "row"));

		/* Rows stand a little apart, so that equal figures do not hide each other. */
		double x = log2(number_at(entry, "n")) + 0.7 * ((colour + 0.5) / rows - 0.5);
		double cost = number_at(cell, "marginal"), spread = cost * number_at(cell, "rsd");

		if (per_window)
			plot_point(plot, x, cell_point(cell, 0, "median"));
		else
			plot_point_range(plot, x, cost, spread < cost ? cost - spread : cost,
					 cost + spread);
	}
}

static void put_overview_plots(struct page *page, const struct view *view)
{
	struct choice choice = { 0 };

	choose_measured(&choice, view, "instructions branches cycles cpu_ns sys_ns irqs");
	if (!view_measured(view, "sys_ns"))
		choose_measured(&choice, view, "rusage_switches");
	/* Rows on one axis would be ranked, which simulated counts cannot do. */
	for (size_t c = 0; c < choice.count; c++)
		if (choice.columns[c]->family != FAMILY_SIMULATED)
			put_overview_plot(page, view, choice.columns[c]);
}

static void put_points_plots(struct page *page, const struct view *view,
			     const struct view_column *column)
{
	struct plot *plot = NULL;
	const char *above = NULL;
	int colour = 0;
	size_t i;
	json_t *place;

	page_fold(page, "Plots of %s: %s", column->name, view_heading(view, column->family));
	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		g_autofree char *name = g_strdup_printf("n = %lld", integer_at(place, "n"));

		if (!plot || strcmp(shown_at(place, "row"), above) != 0) {
			above = shown_at(place, "row");
			plot = points_plot(page, view, above, column);
			colour = 0;
		}
		points_series(plot, colour++, name, cell_at(view, place, column));
	}
}

static void put_every_cell(struct page *page, const struct view *view)
{
	const char *above = NULL;
	size_t i;
	json_t *place;

	page_heading(page, "The points behind each verdict");
	for (const struct view_column *column = view->columns; column->name; column++)
		if (!column->why && column->family != FAMILY_ROW &&
		    (!is_per_window(column) || !strcmp(column->name, "sys_ns")))
			put_points_plots(page, view, column);
	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		const char *row = shown_at(place, "row");

		if (!view_runs(view, row))
			continue;
		if (g_strcmp0(row, above) != 0)
			page_fold(page, "Every column of %s", above = row);
		cell_table(page_table(page, "%s, n = %lld", row, integer_at(place, "n")), view,
			   place);
	}
}

void report_campaign(struct page *page, const struct view *view)
{
	if (view->full)
		page_heading(page, "Cost by row and n");
	put_overview_plots(page, view);
	put_main_costs(page, view);
	put_other_costs(page, view);
	if (!view->full)
		put_medians(page, view);
	cell_legend(page);
	if (view->full) {
		put_other_kernel_work(page, view);
		put_every_cell(page, view);
	}
	report_footprint(page, view);
}
