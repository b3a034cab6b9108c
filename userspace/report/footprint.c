// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>

#include "base/document.h"
#include "report/sections.h"

static struct figure exact_bytes(double bytes)
{
	return figure_join(figure_count(bytes), "", isfinite(bytes) ? " B" : "");
}

static void put_process(struct table *table, const json_t *process)
{
	table_cell(table, TONE_PLAIN, figure_bytes(number_at(process, "vmhwm_bytes")).text);
	if (true_at(process, "resolved"))
		table_cell(table, TONE_PLAIN, figure_bytes(number_at(process, "slope")).text);
	else
		table_cell(table, TONE_WARNING, "unresolved");
	if (isfinite(number_at(process, "min")))
		table_cellf(table, TONE_QUIET, "%s to %s",
			    figure_bytes(number_at(process, "min")).text,
			    figure_bytes(number_at(process, "max")).text);
}

static void put_sizes(struct page *page, const struct view *view)
{
	struct table *table =
		page_table(page, "Footprint: images and processes are never compared");
	size_t i;
	json_t *entry;

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_NUMBER, "record");
	table_group(table, "static image");
	table_column(table, COLUMN_NUMBER, ".text + .rodata");
	table_column(table, COLUMN_NUMBER, "per context");
	table_group(table, "live process");
	table_column(table, COLUMN_NUMBER, "VmHWM");
	table_column(table, COLUMN_NUMBER, "per context");
	table_column(table, COLUMN_NUMBER, "min to max");
	json_array_foreach(value_at(view->derived, "footprint"), i, entry) {
		const json_t *image = value_at(entry, "image"),
			     *process = value_at(entry, "process");
		double record = number_at(entry, "record_bytes");

		table_cell(table, TONE_PLAIN, shown_at(entry, "row"));
		table_cell(table, TONE_PLAIN,
			   isfinite(record) ? exact_bytes(record).text : "no byte layout");
		table_cell(table, TONE_PLAIN,
			   image ? exact_bytes(number_at(image, "text_rodata_bytes")).text : "");
		table_cell(table, TONE_PLAIN,
			   image ? exact_bytes(number_at(image, "bytes_per_context")).text : "");
		if (process)
			put_process(table, process);
		table_end_row(table);
	}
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

static void put_image_readings(struct page *page, const struct view *view)
{
	struct table *table = page_table(page, "Read from the images, and never subtracted");
	size_t i;
	json_t *row;

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_NUMBER, "rdtsc pair, ticks");
	table_column(table, COLUMN_NUMBER, "stack, bytes");
	table_column(table, COLUMN_PROSE, "HIST of its last run, bucket:count");
	json_array_foreach(value_at(view->raw, "rows"), i, row) {
		const json_t *runs = view_runs(view, shown_at(row, "name"));
		const json_t *last = json_array_get(runs, json_array_size(runs) - 1);

		if (!value_at(last, "image"))
			continue;
		table_cell(table, TONE_PLAIN, shown_at(row, "name"));
		table_cell(table, TONE_PLAIN,
			   extremes_figure(extremes_of(runs, "image.rdtsc_pair_ticks")).text);
		table_cell(table, TONE_PLAIN,
			   extremes_figure(extremes_of(runs, "image.stack_bytes")).text);
		put_histogram(table, view->full ? last : NULL);
	}
}

void report_footprint(struct page *page, const struct view *view)
{
	if (view->full)
		page_heading(page, "Footprint");
	put_sizes(page, view);
	put_image_readings(page, view);
}
