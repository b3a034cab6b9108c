// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "report/sections.h"

enum {
	SHORT_BREAKDOWN = 6
};

static char *remark_on(const struct view *view, const char *row, const struct view_column *column)
{
	static const struct {
		const char *column, *ratio, *words;
		struct figure (*figure)(double value);
	} ratios[] = {
		{ "cpu_ns", "cpus_used", "CPUs busy", figure_count },
		{ "instructions", "ipc", "per cycle (IPC)", figure_count },
		{ "branch_misses", "branch_miss_rate", "of branches", figure_percent },
		{ "l1d_miss", "l1d_miss_rate", "of accesses", figure_percent },
	};

	if (!strcmp(column->name, "sys_ns"))
		return system_time_errors(view);
	for (size_t i = 0; i < KCOST_COUNT(ratios); i++) {
		double value = number_at(view_ratio(view, row, ratios[i].ratio), "value");

		if (!strcmp(column->name, ratios[i].column) && isfinite(value))
			return g_strdup_printf("%s %s", ratios[i].figure(value).text, ratios[i].words);
	}
	return NULL;
}

static void put_line(struct table *table, const struct view *view, const char *row,
		     const struct view_column *column, const json_t *summary)
{
	g_autofree char *remark = remark_on(view, row, column);
	double median = number_at(summary, "median"), rsd = number_at(summary, "rsd");
	bool varied = number_at(summary, "min") != number_at(summary, "max");
	bool unseen = is_below_resolution(column, median);

	table_cell(table, TONE_PLAIN, column->name);
	table_cell(table, unseen ? TONE_QUIET : TONE_STRONG, reading_figure(column, median, true).text);
	table_cell(table, TONE_PLAIN, isfinite(rsd) && !unseen ? figure_spread(rsd).text : "");
	table_cell(table, TONE_QUIET, varied ? reading_figure(column, number_at(summary, "min"), false).text : "");
	table_cell(table, TONE_QUIET, varied ? reading_figure(column, number_at(summary, "max"), false).text : "");
	table_cell(table, TONE_QUIET, view->full ? column->source : "");
	table_cell(table, TONE_QUIET, remark);
}

static void put_summary(struct page *page, const struct view *view, const char *row)
{
	double runs = 0;
	const struct view_column *above = NULL;

	for (const struct view_column *column = view->columns; column->name; column++)
		runs = fmax(runs, number_at(view_summary(view, row, column->name), "runs"));

	struct table *table = runs > 1 ? page_table(page, "Median of %.0f runs", runs) :
					 page_table(page, "One run");

	table_column(table, COLUMN_KEY, "");
	table_column(table, COLUMN_NUMBER, runs > 1 ? "median" : "");
	table_column(table, COLUMN_NUMBER, "RSD");
	table_column(table, COLUMN_NUMBER, "min");
	table_column(table, COLUMN_NUMBER, "max");
	table_column(table, COLUMN_TEXT, "source");
	table_column(table, COLUMN_PROSE, "");
	for (const struct view_column *column = view->columns; column->name; column++) {
		const json_t *summary = view_summary(view, row, column->name);

		if (!summary)
			continue;
		if (!above || above->family != column->family)
			table_band(table, view_heading(view, column->family));
		above = column;
		put_line(table, view, row, column, summary);
	}
}

void report_summaries(struct page *page, const struct view *view)
{
	const json_t *rows = value_at(view->raw, "rows");
	size_t i;
	json_t *entry;

	json_array_foreach(rows, i, entry) {
		const char *row = shown_at(entry, "name");

		if (!view_runs(view, row))
			continue;
		if (json_array_size(rows) > 1)
			page_heading(page, "%s", row);
		put_summary(page, view, row);
	}
}
