// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/emulation.h"

/* Within a family. Other columns follow, by name. */
static const char *const reading_order[] = {
	"wall_ns",
	"cpu_ns",
	"instructions",
	"branches",
	"cycles",
	"instructions_less_irqs",
	"cond_branches",
	"branch_misses",
	"l1d_access",
	"l1d_miss",
	"l1i_miss",
	"sys_ns",
	"syscalls",
	"faults",
	"faults_user",
	"switches_voluntary",
	"switches_involuntary",
	"migrations",
	"irqs",
	"irqs_user",
	"irq_ns",
	"softirq_ns",
	"user_returns",
	"kernel_instructions",
	"kernel_cycles",
	"rusage_user_ns",
	"rusage_sys_ns",
	"rusage_switches",
};

static int place_of(const char *name)
{
	int place = 0;

	while (place < (int)KCOST_COUNT(reading_order) && strcmp(reading_order[place], name) != 0)
		place++;
	return place;
}

static int compare_columns(const void *first, const void *second)
{
	const struct view_column *a = first, *b = second;

	if (a->family != b->family)
		return (int)a->family - (int)b->family;
	return place_of(a->name) - place_of(b->name) ?: strcmp(a->name, b->name);
}

static enum family family_of(const char *domain, const char *source)
{
	if (!strcmp(source, "cachegrind"))
		return FAMILY_SIMULATED;
	if (!strcmp(source, "row"))
		return FAMILY_ROW;
	if (!strcmp(source, "rusage"))
		return FAMILY_PROCESS;
	if (!strcmp(domain, "user"))
		return FAMILY_USER;
	return strcmp(domain, "kernel") ? FAMILY_BOTH : FAMILY_KERNEL;
}

static void add_columns(GArray *columns, const json_t *raw, json_t *entries)
{
	const json_t *passes = value_at(raw, "schedule.passes");
	const char *name;
	json_t *entry;

	json_object_foreach(entries, name, entry) {
		struct view_column column = { name,
					      shown_at(entry, "domain"),
					      shown_at(entry, "unit"),
					      shown_at(entry, "source"),
					      text_at(entry, "why"),
					      entry };

		column.family = family_of(column.domain, column.source);
		column.once = integer_at(json_array_get(passes, integer_at(entry, "pass")),
					 "repeats") == 1;
		g_array_append_val(columns, column);
	}
}

static char *key_of(const char *row, json_int_t n, const char *name)
{
	return g_strdup_printf("%lld %zu %s%s", n, strlen(row), row, name);
}

/* Summaries and ratios have no n of their own. */
enum {
	N_OF_SUMMARY = -1,
	N_OF_RATIO = -2
};

static void index_entries(struct view *view, const char *list, const char *name_key, json_int_t n)
{
	size_t i;
	json_t *entry;

	json_array_foreach(value_at(view->derived, list), i, entry)
		g_hash_table_insert(view->entries,
				    key_of(shown_at(entry, "row"),
					   n ?: (json_int_t)number_at(entry, "n"),
					   shown_at(entry, name_key)),
				    entry);
}

static json_t *by_row(const json_t *entries)
{
	json_t *rows = json_object(), *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		json_array_append(array_under(rows, shown_at(entry, "row")), entry);
	return rows;
}

void view_open(struct view *view, const json_t *receipt, enum report_format format, bool full)
{
	GArray *columns = g_array_new(TRUE, FALSE, sizeof(struct view_column));

	*view = (struct view){ receipt, value_at(receipt, "raw"), value_at(receipt, "derived"),
			       shown_at(receipt, "raw.kind") };
	view->full = full || format == REPORT_HTML;
	view->wide = format != REPORT_TEXT;
	view->campaign = !strcmp(view->kind, "campaign");
	view->simulated = !strcmp(shown_at(view->raw, "counters"), "simulated");
	view->emulated = is_emulated(view->raw);
	view->imported = !strcmp(view->kind, "control") &&
			 !strcmp(shown_at(view->raw, "control.origin"), "imported");

	add_columns(columns, view->raw, value_at(view->raw, "columns"));
	add_columns(columns, view->raw, value_at(view->derived, "columns"));
	g_array_sort(columns, compare_columns);
	view->columns = (struct view_column *)(void *)g_array_free(columns, FALSE);

	view->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	index_entries(view, "cells", "counter", 0);
	index_entries(view, "summary", "counter", N_OF_SUMMARY);
	index_entries(view, "ratios", "name", N_OF_RATIO);

	view->runs = by_row(value_at(view->raw, "runs"));
	view->breakdowns = by_row(value_at(view->derived, "breakdown"));
}

void view_close(struct view *view)
{
	g_free(view->columns);
	g_hash_table_unref(view->entries);
	json_decref(view->runs);
	json_decref(view->breakdowns);
}

const struct view_column *view_measured(const struct view *view, const char *name)
{
	for (const struct view_column *column = view->columns; column->name; column++)
		if (!strcmp(column->name, name))
			return column->why ? NULL : column;
	return NULL;
}

const json_t *view_cell(const struct view *view, const char *row, json_int_t n, const char *counter)
{
	g_autofree char *key = key_of(row, n, counter);

	return g_hash_table_lookup(view->entries, key);
}

const json_t *view_summary(const struct view *view, const char *row, const char *counter)
{
	return view_cell(view, row, N_OF_SUMMARY, counter);
}

const json_t *view_ratio(const struct view *view, const char *row, const char *name)
{
	return view_cell(view, row, N_OF_RATIO, name);
}

const json_t *view_runs(const struct view *view, const char *row)
{
	return json_object_get(view->runs, row);
}

char *view_subject(const struct view *view)
{
	const char *subject = text_at(view->raw, "campaign.file.subject.name");
	GString *text = g_string_new(NULL);
	size_t i;
	json_t *row;

	if (view->campaign)
		list_add(text, "campaign %s", shown_at(view->raw, "campaign.file.name"));
	else if (!strcmp(view->kind, "control"))
		list_add(text, "what interrupts add to the counters");
	else if (json_array_size(value_at(view->raw, "rows")) > 4)
		list_add(text, "%zu %s", json_array_size(value_at(view->raw, "rows")),
			 strcmp(view->kind, "regions") ? "commands" : "regions");
	else
		json_array_foreach(value_at(view->raw, "rows"), i, row)
			list_add(text, "%s", shown_at(row, "name"));
	if (subject)
		list_add(text, "subject %s", subject);
	if (view->emulated)
		list_add(text, "on an emulated CPU");
	return g_string_free(text, FALSE);
}

const char *view_heading(const struct view *view, enum family family)
{
	switch (family) {
	case FAMILY_USER:
		return view->campaign ? "user-domain transition-loop cost" : "user domain";
	case FAMILY_SIMULATED:
		return view->campaign ? "simulated user-domain transition-loop cost"
				      : "user domain, simulated";
	case FAMILY_KERNEL:
		return "kernel";
	case FAMILY_PROCESS:
		return strcmp(view->kind, "regions") ? "whole process, by rusage"
						     : "this thread, by rusage";
	case FAMILY_ROW:
		return "read by the row itself, never subtracted";
	default:
		return "user plus kernel";
	}
}

struct figure view_repeats(const struct view *view)
{
	const json_t *first_pass = json_array_get(value_at(view->raw, "schedule.passes"), 0);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%lld repeats%s",
		 integer_at(first_pass, "repeats"),
		 value_at(view->raw, "interrupted") ? " planned" : "");
	return figure;
}

const char *view_unit_of_work(const struct view *view)
{
	return view->campaign ? "transition" : "iteration";
}

char *why_absent(const struct view_column *column)
{
	return column->why ? g_strjoin("; ", column->why, text_at(column->entry, "remedy"), NULL)
			   : NULL;
}

bool is_below_resolution(const struct view_column *column, double value)
{
	return value == 0 && column->family == FAMILY_PROCESS && !strcmp(column->unit, "ns");
}

struct figure reading_figure(const struct view_column *column, double value, bool exact)
{
	if (is_below_resolution(column, value))
		return (struct figure){ BELOW_RESOLUTION };
	if (exact || !strcmp(column->unit, "ns") || !strcmp(column->unit, "bytes"))
		return figure_in(column->unit, value);
	return figure_brief(value);
}

struct extremes extremes_of(const json_t *runs, const char *path)
{
	struct extremes found = { NAN, NAN };
	size_t i;
	json_t *run;

	json_array_foreach(runs, i, run) {
		found.least = fmin(found.least, number_at(run, path));
		found.most = fmax(found.most, number_at(run, path));
	}
	return found;
}

struct figure extremes_figure(struct extremes extremes)
{
	struct figure figure = figure_count(extremes.least);

	if (extremes.least < extremes.most)
		figure = figure_join(figure, " to ", figure_count(extremes.most).text);
	return figure;
}

const char *shown_at(const json_t *object, const char *path)
{
	return text_at(object, path) ?: "unknown";
}

void list_add(GString *list, const char *format, ...)
{
	va_list arguments;

	if (list->len)
		g_string_append(list, ", ");
	va_start(arguments, format);
	g_string_append_vprintf(list, format, arguments);
	va_end(arguments);
}
