// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "report/cells.h"
#include "report/sections.h"

/* The answer in words, for the column that people ask about. */
static void put_price(struct page *page, const struct view *view, const char *row,
		      const struct view_column *column, const char *label)
{
	const json_t *cell = column ? view_cell(view, row, 1, column->name) : NULL;

	if (!cell)
		return;

	const char *domain = view_heading(view, column->family);
	double fixed = number_at(cell, "fixed");

	if (cell_is(cell, "LINEAR") && fixed > 0)
		page_fact(page, label, TONE_STRONG, "%s per iteration (%s); a fixed %s cancelled",
			  cell_marginal(column, cell).text, domain,
			  figure_in(column->unit, fixed).text);
	else if (cell_is(cell, "LINEAR"))
		page_fact(page, label, TONE_STRONG, "%s per iteration (%s); no fixed cost shows",
			  cell_marginal(column, cell).text, domain);
	else if (value_at(cell, "range"))
		page_fact(page, label, cell_tone(cell),
			  "%s; the data allow %s to %s per iteration (%s)", cell_verdict(cell),
			  figure_time(number_at(cell, "range.low")).text,
			  figure_time(number_at(cell, "range.high")).text, domain);
	else
		page_fact(page, label, cell_tone(cell), "%s, so not priced: %s%s",
			  shown_at(cell, "verdict"), shown_at(cell, "why"),
			  true_at(cell, "within_noise") ? ", though noise alone could do that"
							: "");
}

/* FLAT also covers medians that rise, where the repeats differ by as much. */
static bool does_not_rise(const json_t *cell)
{
	return cell_point(cell, 2, "median") <= cell_point(cell, 0, "median");
}

static void put_kernel_work(struct page *page, const struct view *view, const char *row)
{
	/* Interrupts and preemption come with time, whatever the program does. */
	static const char *const caused[] = { "syscalls", "sys_ns", "faults",
					      "switches_voluntary" };
	g_autoptr(GString) priced = g_string_new(NULL), flat = g_string_new(NULL);
	g_autoptr(GString) noisy = g_string_new(NULL);
	g_autoptr(GString) withheld = g_string_new(NULL), sentence = g_string_new(NULL);

	for (size_t i = 0; i < KCOST_COUNT(caused); i++) {
		const struct view_column *column = view_measured(view, caused[i]);
		const json_t *cell = view_cell(view, row, 1, caused[i]);

		if (!column || !cell)
			continue;
		if (cell_is(cell, "LINEAR"))
			list_add(priced, "%s %s",
				 figure_in(column->unit, number_at(cell, "marginal")).text,
				 strcmp(column->name, "sys_ns") ? column->name : "inside syscalls");
		else if (cell_is(cell, "FLAT"))
			list_add(does_not_rise(cell) ? flat : noisy, "%s", column->name);
		else
			list_add(withheld, "%s", column->name);
	}
	if (priced->len)
		g_string_append_printf(sentence, "; %s per iteration", priced->str);
	if (flat->len)
		g_string_append_printf(sentence, "; no growth in %s", flat->str);
	if (noisy->len)
		g_string_append_printf(sentence, "; a rise within the noise in %s", noisy->str);
	if (withheld->len)
		g_string_append_printf(sentence, "; not priced: %s", withheld->str);
	if (sentence->len)
		page_fact(page, "Kernel work", TONE_PLAIN, "%s", sentence->str + 2);
}

/* The other times that have a range, which the table has no room for. */
static void put_ranges(struct page *page, const struct view *view, const char *row,
		       const struct view_column *answered)
{
	g_autoptr(GString) ranges = g_string_new(NULL);

	for (const struct view_column *column = view->columns; column->name; column++) {
		const json_t *range = value_at(view_cell(view, row, 1, column->name), "range");

		if (range && column != answered)
			list_add(ranges, "%s %s to %s", column->name,
				 figure_time(number_at(range, "low")).text,
				 figure_time(number_at(range, "high")).text);
	}
	if (ranges->len)
		page_paragraph(page, TONE_QUIET, "Per iteration, the data allow: %s.", ranges->str);
}

static void put_plots(struct page *page, const struct view *view, const char *row)
{
	static const char *const plotted[] = { "instructions", "branches", "cycles",
					       "cpu_ns",       "wall_ns",  "sys_ns",
					       "syscalls",     "faults",   "irqs" };

	for (size_t i = 0; i < KCOST_COUNT(plotted); i++) {
		const struct view_column *column = view_measured(view, plotted[i]);

		if (column)
			points_series(points_plot(page, view, "", column), 0, "",
				      view_cell(view, row, 1, column->name));
	}
}

static void put_command(struct page *page, const struct view *view, const json_t *place)
{
	const char *row = shown_at(place, "row");
	const struct view_column *cpu = view_measured(view, "cpu_ns");
	const struct view_column *time = cpu ?: view_measured(view, "wall_ns");

	put_price(page, view, row, view_measured(view, "instructions"), "Instructions");
	put_price(page, view, row, time, cpu ? "CPU time" : "Wall time");
	put_kernel_work(page, view, row);
	cell_table(page_table(page, "K = %s iterations, %s",
			      figure_count(number_at(place, "units")).text,
			      view_repeats(view).text),
		   view, place);
	put_ranges(page, view, row, time);
	put_plots(page, view, row);
}

static void put_unranked(struct table *table, const struct view *view,
			 const struct view_column *column)
{
	size_t i;
	json_t *place;

	json_array_foreach(value_at(view->raw, "cells"), i, place) {
		const json_t *cell = view_cell(view, shown_at(place, "row"), 1, column->name);

		if (cell_is(cell, "LINEAR"))
			continue;
		table_cell(table, TONE_QUIET, "none");
		table_cell(table, cell_tone(cell), cell_verdict(cell));
		table_cell(table, TONE_PLAIN, "");
		table_cell(table, TONE_PLAIN, shown_at(place, "row"));
		table_end_row(table);
	}
}

static void put_ranking(struct page *page, const struct view *view,
			const struct view_column *column)
{
	struct table *table = page_table(page, "Ranking by %s per iteration (%s)", column->name,
					 view_heading(view, column->family));
	size_t i;
	json_t *entry;

	table_column(table, COLUMN_NUMBER, "rank");
	table_column(table, COLUMN_NUMBER, "cost");
	table_column(table, COLUMN_NUMBER, "ratio");
	table_column(table, COLUMN_PROSE, "command");
	table_column(table, COLUMN_TEXT, "");
	json_array_foreach(value_at(view->derived, "ranking"), i, entry) {
		const char *row = shown_at(entry, "row");
		double rank = number_at(entry, "rank");

		if (strcmp(shown_at(entry, "counter"), column->name) != 0)
			continue;
		table_cell(table, TONE_PLAIN, figure_count(rank).text);
		table_cell(table, TONE_STRONG,
			   cell_marginal(column, view_cell(view, row, 1, column->name)).text);
		table_cellf(table, TONE_PLAIN, "%.2fx", number_at(entry, "ratio"));
		table_cell(table, TONE_PLAIN, row);
		table_cell(table, TONE_WARNING,
			   rank == 1 || true_at(entry, "distinct")
				   ? ""
				   : "no clear gap to the one above");
	}
	put_unranked(table, view, column);
}

static void put_rankings(struct page *page, const struct view *view)
{
	const json_t *ranking = value_at(view->derived, "ranking");

	for (const struct view_column *column = view->columns; column->name; column++)
		if (find_by_text(ranking, "counter", column->name))
			put_ranking(page, view, column);
	if (!json_array_size(ranking))
		page_paragraph(page, TONE_WARNING,
			       "No ranking: it takes two commands with a LINEAR cost in one "
			       "measured column.");
}

void report_marginal(struct page *page, const struct view *view)
{
	const json_t *places = value_at(view->raw, "cells");
	size_t i;
	json_t *place;

	json_array_foreach(places, i, place) {
		if (!view_runs(view, shown_at(place, "row")))
			continue;
		if (json_array_size(places) > 1)
			page_heading(page, "Command %zu: %s", i + 1, shown_at(place, "row"));
		put_command(page, view, place);
	}
	if (json_object_size(view->runs))
		cell_legend(page);
	if (json_array_size(places) > 1)
		put_rankings(page, view);
}
