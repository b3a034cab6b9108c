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

	if (!line.column)
		return;
	put_line(&line, "marginal", value_at(cell, "marginal"), text_at(cell, "why"));
	put_figures(&line, cell, "rsd fixed range.low range.high within_noise", put_line);
	json_array_foreach(value_at(cell, "points"), i, point) {
		line.scale = json_array_get(value_at(line.view->raw, "schedule.scales"), i);
		put_figures(&line, point, "median min max", put_reading);
	}
}

static void put_summary(struct line line, const json_t *summary)
{
	if (!line.column)
		return;
	put_figures(&line, summary, "median mean min max", put_reading);
	put_figures(&line, summary, "rsd runs", put_line);
}

static void put_ratio(struct line line, const json_t *ratio)
{
	put_line(&line, text_at(ratio, "name"), value_at(ratio, "value"), NULL);
}

static void put_share(struct line line, const json_t *share)
{
	line.table = text_at(share, "kind");
	line.column = &(struct view_column){ text_at(share, "name"), "kernel", .source = "probes",
					     .family = FAMILY_KERNEL };
	/* A mean over runs of different sizes would mean nothing. */
	if (value_at(line.view->derived, "summary"))
		put_figures(&line, share, "count ns", put_line);
}

static void put_rank(struct line line, const json_t *rank)
{
	put_figures(&line, rank, "rank ratio distinct", put_line);
}

static void put_footprint(struct line line, const json_t *footprint)
{
	put_figures(&line, footprint,
		    "record_bytes image.text_rodata_bytes image.bytes_per_context "
		    "process.vmhwm_bytes process.min process.max process.resolved",
		    put_line);
	if (true_at(footprint, "process.resolved"))
		put_figures(&line, footprint, "process.slope", put_line);
}

static void put_size(struct line line, const json_t *place)
{
	put_figures(&line, place, "iters units", put_line);
}

static void put_note(struct line line, const json_t *note)
{
	put_line(&line, text_at(note, "code"), NULL, text_at(note, "text"));
}

static void put_sentence(struct line line, const json_t *sentence)
{
	put_line(&line, NULL, NULL, json_string_value(sentence));
}

static void put_run(struct line line, const json_t *run)
{
	if (!line.view->full)
		return;
	line.scale = value_at(run, "scale");
	line.repeat = value_at(run, "repeat");
	if (value_at(run, "windows"))
		put_line(&line, "windows", value_at(run, "windows"), NULL);
	for (line.column = line.view->columns; line.column->name; line.column++) {
		const json_t *reading =
			json_object_get(value_at(run, "readings"), line.column->name);
		const json_t *why = json_object_get(value_at(run, "dropped"), line.column->name);

		if (reading && !line.column->why)
			put_reading(&line, "reading", reading, json_string_value(why));
	}
}

static void put_lists(struct line line)
{
	static const struct {
		const char *path, *table;
		void (*put)(struct line line, const json_t *entry);
	} lists[] = {
		{ "derived.cells", "cell", put_cell },
		{ "derived.summary", "summary", put_summary },
		{ "derived.ratios", "ratio", put_ratio },
		{ "derived.breakdown", NULL, put_share },
		{ "derived.ranking", "ranking", put_rank },
		{ "derived.footprint", "footprint", put_footprint },
		{ "raw.cells", "schedule", put_size },
		{ "derived.reasons", "reason", put_sentence },
		{ "raw.campaign.file.not_claimed", "not_claimed", put_sentence },
		{ "derived.notes", "note", put_note },
		{ "raw.runs", "run", put_run },
	};
	size_t i;
	json_t *entry;

	for (size_t list = 0; list < KCOST_COUNT(lists); list++)
		json_array_foreach(value_at(line.view->receipt, lists[list].path), i, entry)
			lists[list].put(about(line, lists[list].table, entry), entry);
}

static void put_control(struct line line)
{
	const json_t *control = value_at(line.view->derived, "control");
	const char *domain = text_at(line.view->raw, "control.domain") ?: "user", *counter;
	bool imported = text_is(line.view->raw, "control.origin", "imported");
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

static void put_context(struct line line)
{
	g_autofree char *errors = system_time_errors(line.view);
	const char *fkc6 = text_at(line.view->derived, "fkc6.sentence");
	const char *module = text_at(line.view->raw, "sources.module.version");

	line.table = "about";
	put_line(&line, "window", NULL, window_sentence(line.view));
	if (errors)
		put_line(&line, "sys_ns", NULL, errors);
	if (module)
		put_line(&line, "module", NULL, module);
	if (fkc6)
		put_line(&line, "fkc6", NULL, fkc6);
	line.table = "absent";
	for (line.column = line.view->columns; line.column->name; line.column++) {
		g_autofree char *why = why_absent(line.column);

		if (why)
			put_line(&line, NULL, NULL, why);
	}
}

void report_csv(GString *out, const struct view *view)
{
	g_autofree char *subject = view_subject(view);
	struct line line = { out, view, subject };

	g_string_append(out, HEADER);
	put_lists(line);
	put_control(line);
	put_overhead(line);
	put_context(line);
}
