// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>

#include "base/document.h"
#include "report/sections.h"

static struct figure exact_bytes(double bytes)
{
	return figure_join(figure_count(bytes), "", isfinite(bytes) ? " B" : "");
}

static struct table *sizes_table(struct page *page, const char *caption)
{
	struct table *table = page_table(page, "%s", caption);

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_NUMBER, "record");
	return table;
}

static void begin_line(struct table *table, const json_t *entry)
{
	double record = number_at(entry, "record_bytes");

	table_cell(table, TONE_PLAIN, shown_at(entry, "row"));
	table_cell(table, TONE_PLAIN,
		   isfinite(record) ? exact_bytes(record).text : "no byte layout");
}

static void put_histogram(struct table *table, const json_t *run)
{
	g_autoptr(GString) buckets = g_string_new(NULL);
	size_t i;
	json_t *count;

	json_array_foreach(value_at(run, "image.hist"), i, count)
		if (json_number_value(count) > 0)
			list_add(buckets, "%zu:%.0f", i, json_number_value(count));
	table_cell(table, TONE_QUIET, buckets->str);
}

static void put_images(struct page *page, const struct view *view)
{
	struct table *table = sizes_table(
		page, "Footprint of the static images, and what they say of themselves");
	size_t i;
	json_t *entry;

	table_column(table, COLUMN_NUMBER, ".text + .rodata");
	table_column(table, COLUMN_NUMBER, "per context");
	table_column(table, COLUMN_NUMBER, "stack bytes");
	table_column(table, COLUMN_NUMBER, "rdtsc pair, ticks");
	table_column(table, COLUMN_PROSE, "HIST of its last run, bucket:count");
	json_array_foreach(value_at(view->derived, "footprint"), i, entry) {
		const json_t *image = value_at(entry, "image");
		const json_t *runs = view_runs(view, shown_at(entry, "row"));

		if (!image)
			continue;
		begin_line(table, entry);
		table_cell(table, TONE_PLAIN,
			   exact_bytes(number_at(image, "text_rodata_bytes")).text);
		table_cell(table, TONE_PLAIN,
			   exact_bytes(number_at(image, "bytes_per_context")).text);
		table_cell(table, TONE_PLAIN,
			   extremes_figure(extremes_of(runs, "image.stack_bytes")).text);
		table_cell(table, TONE_PLAIN,
			   extremes_figure(extremes_of(runs, "image.rdtsc_pair_ticks")).text);
		put_histogram(table,
			      view->full ? json_array_get(runs, json_array_size(runs) - 1) : NULL);
	}
}

static void put_processes(struct page *page, const struct view *view)
{
	struct table *table = sizes_table(
		page, "Footprint of the live processes, never to be compared with an image's");
	size_t i;
	json_t *entry;

	table_column(table, COLUMN_NUMBER, "VmHWM");
	table_column(table, COLUMN_NUMBER, "per context");
	table_column(table, COLUMN_NUMBER, "least slope");
	table_column(table, COLUMN_NUMBER, "most");
	json_array_foreach(value_at(view->derived, "footprint"), i, entry) {
		const json_t *process = value_at(entry, "process");

		if (!process)
			continue;
		begin_line(table, entry);
		table_cell(table, TONE_PLAIN, figure_bytes(number_at(process, "vmhwm_bytes")).text);
		if (true_at(process, "resolved"))
			table_cell(table, TONE_PLAIN,
				   figure_bytes(number_at(process, "slope")).text);
		else
			table_cell(table, TONE_WARNING, "unresolved");
		table_cell(table, TONE_QUIET, figure_bytes(number_at(process, "min")).text);
		table_cell(table, TONE_QUIET, figure_bytes(number_at(process, "max")).text);
	}
}

void report_footprint(struct page *page, const struct view *view)
{
	if (view->full)
		page_heading(page, "Footprint");
	put_images(page, view);
	put_processes(page, view);
}
