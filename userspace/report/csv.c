// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* One value a line, each with its labels, so that no filter can part a figure from them. */
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/scope.h"
#include "report/sections.h"

#define HEADER                                                                             \
	"subject,standing,table,row,n,counter,domain,label,unit,source,simulated,verdict," \
	"statistic,scale,repeat,value,note\n"

/* What the next lines are about. */
struct line {
	GString *out;
	const struct view *view;
	const char *subject, *table, *row, *verdict;
	const struct view_column *column;
	const json_t *n, *scale, *repeat;
};

static void put_text(GString *out, const char *text, char end)
{
	g_autofree char *visible = text_visible(text ?: "");
	g_autoptr(GString) field = g_string_new(visible);
	char first = visible[strspn(visible, " ")];

	/* A spreadsheet would run these as formulas, quoted or not. */
	if (first && strchr("=+-@", first))
		g_string_prepend_c(field, '\'');
	if (strpbrk(field->str, ",\";")) {
		g_string_replace(field, "\"", "\"\"", 0);
		g_string_append_c(g_string_prepend_c(field, '"'), '"');
	}
	g_string_append_printf(out, "%s%c", field->str, end);
}

static void put_number(GString *out, const json_t *number)
{
	if (json_is_boolean(number))
		g_string_append_c(out, json_is_true(number) ? '1' : '0');
	else if (json_is_number(number))
		g_string_append_printf(out, "%.16g", json_number_value(number));
	g_string_append_c(out, ',');
}

static void put_line(const struct line *line, const char *statistic, const json_t *value,
		     const char *note)
{
	const struct view_column *column = line->column ?: &(const struct view_column){ 0 };
	GString *out = line->out;

	put_text(out, line->subject, ',');
	put_text(out, shown_at(line->view->derived, "standing"), ',');
	put_text(out, line->table, ',');
	put_text(out, line->row, ',');
	put_number(out, line->n);
	put_text(out, column->name, ',');
	put_text(out, column->domain, ',');
	put_text(out, column->name ? view_heading(line->view, column->family) : NULL, ',');
	put_text(out, column->unit, ',');
	put_text(out, column->source, ',');
	put_text(out, column->family == FAMILY_SIMULATED ? "TRUE" : "FALSE", ',');
	put_text(out, line->verdict, ',');
	put_text(out, statistic, ',');
	put_number(out, line->scale);
	put_number(out, line->repeat);
	put_number(out, value);
	put_text(out, note, '\n');
}

static void put_reading(const struct line *line, const char *statistic, const json_t *value,
			const char *note)
{
	if (json_is_number(value) && is_below_resolution(line->column, json_number_value(value)))
		put_line(line, statistic, NULL, "below the resolution of rusage");
	else
		put_line(line, statistic, value, note);
}

/* A line for each of the paths, which spaces part, that the object has. */
static void put_figures(const struct line *line, const json_t *object, const char *paths,
			typeof(put_line) *put)
{
	g_auto(GStrv) list = g_strsplit(paths, " ", -1);

	for (char **path = list; *path; path++)
		if (value_at(object, *path))
			put(line, *path, value_at(object, *path), NULL);
}

/* Starts on a table, and on the row and column that one of its entries names. */
static struct line about(struct line line, const char *table, const json_t *entry)
{
	const char *counter = text_at(entry, "counter");

	line.table = table;
	line.row = text_at(entry, "row");
	line.n = value_at(entry, "n");
	line.verdict = text_at(entry, "verdict");
	line.column = counter ? view_measured(line.view, counter) : NULL;
	return line;
}

static void put_cell(struct line line, const json_t *cell)
{
	size_t i;
	json_t *point;

	put_line(&line, "marginal", value_at(cell, "marginal"), text_at(cell, "why"));
	put_figures(&line, cell, "rsd fixed range.low range.high within_noise", put_line);
	json_array_foreach(value_at(cell, "points"), i, point) {
		line.scale = json_array_get(value_at(line.view->raw, "schedule.scales"), i);
		put_figures(&line, point, "median min max", put_reading);
	}
}

static void put_derived(struct line base)
{
	const json_t *derived = base.view->derived;
	struct line line;
	size_t i;
	json_t *entry;

	json_array_foreach(value_at(derived, "cells"), i, entry) {
		line = about(base, "cell", entry);
		if (line.column)
			put_cell(line, entry);
	}
	json_array_foreach(value_at(derived, "summary"), i, entry) {
		line = about(base, "summary", entry);
		if (line.column)
			put_figures(&line, entry, "median mean min max", put_reading);
		put_figures(&line, entry, "rsd runs", put_line);
	}
	json_array_foreach(value_at(derived, "ratios"), i, entry) {
		line = about(base, "ratio", entry);
		put_line(&line, text_at(entry, "name"), value_at(entry, "value"), NULL);
	}
	json_array_foreach(value_at(derived, "breakdown"), i, entry) {
		struct view_column column = { text_at(entry, "name"), "kernel", .source = "probes",
					      .family = FAMILY_KERNEL };

		line = about(base, text_at(entry, "kind"), entry);
		line.column = &column;
		if (value_at(derived, "summary"))
			put_figures(&line, entry, "count ns", put_line);
	}
	json_array_foreach(value_at(derived, "ranking"), i, entry) {
		line = about(base, "ranking", entry);
		put_figures(&line, entry, "rank ratio distinct", put_line);
	}
	json_array_foreach(value_at(derived, "footprint"), i, entry) {
		line = about(base, "footprint", entry);
		put_figures(&line, entry,
			    "record_bytes image.text_rodata_bytes image.bytes_per_context "
			    "process.vmhwm_bytes process.min process.max process.resolved",
			    put_line);
		if (true_at(entry, "process.resolved"))
			put_figures(&line, entry, "process.slope", put_line);
	}
	json_array_foreach(value_at(base.view->raw, "cells"), i, entry) {
		line = about(base, "schedule", entry);
		put_figures(&line, entry, "iters units", put_line);
	}
}

static void put_control(struct line line)
{
	const json_t *control = value_at(line.view->derived, "control");
	const char *domain = text_at(line.view->raw, "control.domain") ?: "user", *counter;
	bool imported = !g_strcmp0(text_at(line.view->raw, "control.origin"), "imported");
	json_t *fit;

	if (!control)
		return;
	line = about(line, "control", control);
	put_line(&line, "side", NULL, text_at(control, "side"));
	json_object_foreach(value_at(control, "slopes"), counter, fit) {
		struct view_column column = { counter, domain, "count per interrupt",
					      imported ? "imported" : "perf_event",
					      .family = strcmp(domain, "both") ? FAMILY_USER
									       : FAMILY_BOTH };

		line.column = &column;
		put_figures(&line, fit, "slope low high", put_line);
	}
}

static void put_overhead(struct line line)
{
	const json_t *overhead = value_at(line.view->raw, "sources.overhead");

	line.table = "overhead";
	for (line.column = line.view->columns; line.column->name; line.column++)
		if (json_object_get(overhead, line.column->name))
			put_reading(&line, "median", json_object_get(overhead, line.column->name),
				    NULL);
}

static void put_sentences(struct line line, const char *table, const json_t *sentences)
{
	size_t i;
	json_t *sentence;

	line.table = table;
	json_array_foreach(sentences, i, sentence)
		put_line(&line, NULL, NULL, json_string_value(sentence));
}

static void put_words(struct line base)
{
	const struct view *view = base.view;
	g_autofree char *errors = system_time_errors(view);
	struct line line = about(base, "about", NULL);
	size_t i;
	json_t *entry;

	put_line(&line, "window", NULL, window_sentence(view));
	if (errors)
		put_line(&line, "sys_ns", NULL, errors);
	if (value_at(view->derived, "fkc6"))
		put_line(&line, "fkc6", NULL, text_at(view->derived, "fkc6.sentence"));
	put_sentences(base, "reason", value_at(view->derived, "reasons"));
	put_sentences(base, "not_claimed", value_at(view->raw, "campaign.file.not_claimed"));
	json_array_foreach(value_at(view->derived, "notes"), i, entry) {
		line = about(base, "note", entry);
		put_line(&line, text_at(entry, "code"), NULL, text_at(entry, "text"));
	}
	line = about(base, "absent", NULL);
	for (line.column = view->columns; line.column->name; line.column++) {
		g_autofree char *why = g_strjoin("; ", line.column->why ?: "",
						 text_at(line.column->entry, "remedy"), NULL);

		if (line.column->why)
			put_line(&line, NULL, NULL, why);
	}
}

static void put_runs(struct line base)
{
	size_t i;
	json_t *run;

	json_array_foreach(value_at(base.view->raw, "runs"), i, run) {
		struct line line = about(base, "run", run);

		line.scale = value_at(run, "scale");
		line.repeat = value_at(run, "repeat");
		for (line.column = base.view->columns; line.column->name; line.column++) {
			const char *name = line.column->name;
			const json_t *reading = json_object_get(value_at(run, "readings"), name);

			if (reading && !line.column->why)
				put_reading(&line, "reading", reading,
					    json_string_value(json_object_get(
						    value_at(run, "dropped"), name)));
		}
	}
}

void report_csv(GString *out, const struct view *view)
{
	g_autofree char *subject = view_subject(view);
	struct line line = { out, view, subject };

	g_string_append(out, HEADER);
	put_derived(line);
	put_control(line);
	put_overhead(line);
	put_words(line);
	if (view->full)
		put_runs(line);
}
