// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "report/sections.h"

enum {
	SHORT_BREAKDOWN = 6
};

/* Until its exec the command is a copy of kcost, whose size hides any smaller one. */
static bool is_too_small(const struct view *view, const char *row, const struct view_column *column)
{
	return !strcmp(column->name, "peak_rss") && !column->why &&
	       !view_summary(view, row, column->name);
}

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

	if (is_too_small(view, row, column))
		return g_strdup("too small to tell from kcost's own");
	if (!strcmp(column->name, "sys_ns"))
		return system_time_errors(view);
	for (size_t i = 0; i < KCOST_COUNT(ratios); i++) {
		double value = number_at(view_ratio(view, row, ratios[i].ratio), "value");

		if (!strcmp(column->name, ratios[i].column) && isfinite(value))
			return g_strdup_printf("%s %s", ratios[i].figure(value).text,
					       ratios[i].words);
	}
	return NULL;
}

static void put_line(struct table *table, const struct view *view, const char *row,
		     const struct view_column *column, double windows)
{
	const json_t *summary = view_summary(view, row, column->name);
	g_autofree char *remark = remark_on(view, row, column);
	double median = number_at(summary, "median"), rsd = number_at(summary, "rsd");
	const json_t *overhead =
		json_object_get(value_at(view->raw, "sources.overhead"), column->name);
	bool varied = number_at(summary, "min") < number_at(summary, "max");
	bool unseen = is_below_resolution(column, median);

	table_cell(table, TONE_PLAIN, column->name);
	table_cell(table, unseen ? TONE_QUIET : TONE_STRONG,
		   reading_figure(column, median, true).text);
	table_cell(table, TONE_PLAIN, isfinite(rsd) && !unseen ? figure_spread(rsd).text : "");
	table_cell(table, TONE_QUIET,
		   varied ? reading_figure(column, number_at(summary, "min"), false).text : "");
	table_cell(table, TONE_QUIET,
		   varied ? reading_figure(column, number_at(summary, "max"), false).text : "");
	table_cell(table, TONE_PLAIN,
		   windows > 1 && column->family != FAMILY_PROCESS
			   ? figure_in(column->unit, median / windows).text
			   : "");
	table_cell(table, TONE_QUIET,
		   overhead ? reading_figure(column, json_number_value(overhead), false).text : "");
	table_cell(table, TONE_QUIET, remark);
}

/* A run of a region is the sum of its windows, so its size is no use without their number. */
static struct table *summary_table(struct page *page, double runs, struct extremes windows)
{
	g_autofree char *counted =
		runs > 1 ? g_strdup_printf("Median of %.0f runs", runs) : g_strdup("One run");

	if (isnan(windows.most))
		return page_table(page, "%s", counted);
	return page_table(page, "%s; a run is the sum of %s window%s", counted,
			  extremes_figure(windows).text, windows.most == 1 ? "" : "s");
}

static void put_summary(struct page *page, const struct view *view, const char *row)
{
	double runs = 0;
	const struct view_column *above = NULL;

	for (const struct view_column *column = view->columns; column->name; column++)
		runs = fmax(runs, number_at(view_summary(view, row, column->name), "runs"));

	struct extremes windows = extremes_of(view_runs(view, row), "windows");
	struct table *table = summary_table(page, runs, windows);

	table_column(table, COLUMN_KEY, "");
	table_column(table, COLUMN_NUMBER, runs > 1 ? "median" : windows.most > 1 ? "total" : "");
	table_column(table, COLUMN_NUMBER, "RSD");
	table_column(table, COLUMN_NUMBER, "min");
	table_column(table, COLUMN_NUMBER, "max");
	table_column(table, COLUMN_NUMBER, "per window");
	table_column(table, COLUMN_NUMBER, "an empty window");
	table_column(table, COLUMN_PROSE, "");
	for (const struct view_column *column = view->columns; column->name; column++) {
		if (!view_summary(view, row, column->name) && !is_too_small(view, row, column))
			continue;
		if (!above || above->family != column->family)
			table_band(table, view_heading(view, column->family));
		above = column;
		put_line(table, view, row, column,
			 windows.least == windows.most ? windows.most : NAN);
	}
}

/* The row's entries of derived.breakdown of one kind, dearest first. */
static json_t *shares_of(const struct view *view, const char *row, const char *kind)
{
	json_t *shares = json_array(), *entry;
	size_t i;

	json_array_foreach(json_object_get(view->breakdowns, row), i, entry)
		if (!strcmp(shown_at(entry, "kind"), kind))
			json_array_append(shares, entry);
	return shares;
}

static void put_share(struct table *table, const json_t *shares, size_t line, size_t lines)
{
	const json_t *share = json_array_get(shares, line);
	size_t count = json_array_size(shares), end = line + 1 == lines ? count : line + 1;
	double calls = 0, ns = 0;

	/* The last line takes all that are left. */
	for (size_t i = line; i < end; i++) {
		calls += number_at(json_array_get(shares, i), "count");
		ns += number_at(json_array_get(shares, i), "ns");
	}
	if (end > line + 1)
		table_cellf(table, TONE_QUIET, "%zu others", end - line);
	else
		table_cell(table, TONE_PLAIN, text_at(share, "name"));
	table_cell(table, TONE_PLAIN, share ? figure_count(calls).text : "");
	table_cell(table, TONE_PLAIN, !share ? "" : ns > 0 ? figure_time(ns).text : FIGURE_ABSENT);
}

static void put_breakdown(struct page *page, const struct view *view, const char *row)
{
	json_auto_t *syscalls = shares_of(view, row, "syscalls"),
		    *irqs = shares_of(view, row, "irqs");
	size_t lines = MAX(json_array_size(syscalls), json_array_size(irqs));
	struct table *table =
		page_table(page, "Where the kernel's time went%s",
			   json_array_size(view_runs(view, row)) > 1 ? ", mean per run" : "");

	table_group(table, "by syscall");
	table_column(table, COLUMN_TEXT, "name");
	table_column(table, COLUMN_NUMBER, "calls");
	table_column(table, COLUMN_NUMBER, "time");
	table_group(table, "by interrupt source");
	table_column(table, COLUMN_TEXT, "source");
	table_column(table, COLUMN_NUMBER, "count");
	table_column(table, COLUMN_NUMBER, "time");
	if (!view->full)
		lines = MIN(lines, SHORT_BREAKDOWN);
	for (size_t line = 0; line < lines; line++) {
		put_share(table, syscalls, line, lines);
		put_share(table, irqs, line, lines);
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
		put_breakdown(page, view, row);
	}
}
