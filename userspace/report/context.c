// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* What a reader needs besides the figures: whose they are, what is missing, what they can claim. */
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "report/sections.h"

const char *window_sentence(const struct view *view)
{
	if (view->campaign)
		return "from when a row is ready to the end of its loop, with all threads and "
		       "children";
	if (!strcmp(view->kind, "regions"))
		return "from a region's begin to its end, on the calling thread alone";
	if (view->imported)
		return "as the source of the imported observations set it";
	if (!strcmp(view->kind, "control"))
		return "around the known loop, on its thread alone";
	if (true_at(view->raw, "own_windows"))
		return "from each enable to the next disable, summed, with all threads and "
		       "children";
	return "from exec to exit, with all threads and children";
}

char *system_time_errors(const struct view *view)
{
	const json_t *calibration = value_at(view->raw, "sources.calibration");

	if (!view_measured(view, "sys_ns") || !value_at(calibration, "syscall_missed_ns"))
		return NULL;
	return g_strdup_printf("per syscall: misses %s, includes %s of probes",
			       figure_time(number_at(calibration, "syscall_missed_ns")).text,
			       figure_time(number_at(calibration, "syscall_included_ns")).text);
}

static bool is_admitted(const struct view *view)
{
	return !strcmp(shown_at(view->derived, "standing"), "ADMITTED");
}

static void put_origin(struct page *page, const struct view *view)
{
	const json_t *host = value_at(view->raw, "host"), *guest = value_at(host, "hypervisor");

	page_fact(page, "Standing", is_admitted(view) ? TONE_GOOD : TONE_WARNING, "%s",
		  is_admitted(view) ? "ADMITTED" : "SMOKE: useful, but it carries no claim");
	page_fact(page, view->imported ? "Analysed on" : "Host", TONE_PLAIN, "%s, %s, Linux %s%s",
		  shown_at(host, "cpu_model"), shown_at(host, "arch"), shown_at(host, "kernel"),
		  json_is_true(guest) || json_is_string(guest) ? ", in a guest" : "");
	page_fact(page, "Started", TONE_PLAIN, "%s, with kcost %s", shown_at(view->raw, "started"),
		  shown_at(view->raw, "tool.version"));
}

void report_opening(struct page *page, const struct view *view)
{
	g_autofree char *subject = view_subject(view);
	g_autofree char *mark = g_strconcat(
		shown_at(view->derived, "standing"), view->simulated ? ", simulated counters" : "",
		view->emulated ? ", emulated CPU" : "", view->imported ? ", imported" : "", NULL);

	page_title(page, "kcost %s: %s", view->campaign ? "run" : view->kind, subject);
	page_mark(page, is_admitted(view) ? NULL : mark);
	if (view->full || view->campaign)
		put_origin(page, view);
	if (view->campaign)
		page_fact(page, "Runs", TONE_PLAIN, "K = %s transitions, 2K and 4K; %s",
			  figure_count(number_at(view->raw, "campaign.file.transitions")).text,
			  view_repeats(view).text);
	if (json_array_size(value_at(view->raw, "runs")))
		page_fact(page, "Window", TONE_PLAIN, "%s", window_sentence(view));
	if (value_at(view->derived, "fkc6"))
		page_fact(page, "F-KC-6", TONE_PLAIN, "%s",
			  shown_at(view->derived, "fkc6.sentence"));
}

/* Lists each sentence once, after all the names that it is true of. */
static void put_grouped(struct page *page, enum tone tone, json_t *names_by_sentence)
{
	const char *sentence;
	json_t *names, *name;
	size_t i;

	json_object_foreach(names_by_sentence, sentence, names) {
		g_autoptr(GString) list = g_string_new(NULL);

		json_array_foreach(names, i, name)
			list_add(list, "%s", json_string_value(name));
		page_item(page, tone, "%s%s%s", list->str, list->len ? ": " : "", sentence);
	}
}

static void group(json_t *names_by_sentence, const char *sentence, const char *name)
{
	json_t *names = array_under(names_by_sentence, sentence);

	if (name)
		json_array_append_new(names, json_string(name));
}

static void put_absent(struct page *page, const struct view *view)
{
	json_auto_t *absent = json_object();

	for (const struct view_column *column = view->columns; column->name; column++) {
		g_autofree char *sentence = why_absent(column);

		if (sentence)
			group(absent, sentence, column->name);
	}
	page_heading(page, "Not measured");
	put_grouped(page, TONE_PLAIN, absent);
}

static void put_notes(struct page *page, const struct view *view)
{
	json_auto_t *notes = json_object();
	g_autofree char *errors = system_time_errors(view);
	bool several = json_array_size(value_at(view->raw, "rows")) > 1;
	const char *module = text_at(view->raw, "sources.module.version");
	size_t i;
	json_t *note;

	page_heading(page, "Notes");
	json_array_foreach(value_at(view->derived, "notes"), i, note)
		group(notes, shown_at(note, "text"), several ? text_at(note, "row") : NULL);
	put_grouped(page, TONE_WARNING, notes);
	if (view->simulated)
		page_item(page, TONE_WARNING,
			  "Simulated counts come from one run under cachegrind. "
			  "They compare a program with itself, and never rank rows.");
	if (errors && value_at(view->derived, "cells"))
		page_item(page, TONE_PLAIN, "sys_ns is time inside syscalls; %s.", errors);
	if (page_has_cell(page, BELOW_RESOLUTION))
		page_item(page, TONE_PLAIN,
			  "\"" BELOW_RESOLUTION
			  "\" is a time below rusage's resolution, not zero.");
	if (view->campaign && view_measured(view, "switches_voluntary"))
		page_item(page, TONE_PLAIN, "Switches are given as voluntary+involuntary.");
	if (value_at(view->raw, "sources.overhead"))
		page_item(page, TONE_PLAIN,
			  "An empty window is libkcost's own cost. Each window holds it once; "
			  "nothing was subtracted.");
	if (module)
		page_item(page, TONE_PLAIN, "The kcost module, version %s, was in use.", module);
}

static void put_sources(struct page *page, const struct view *view)
{
	page_fold(page, "Where each column comes from");

	struct table *table = page_table(page, "Sources");

	table_column(table, COLUMN_KEY, "column");
	table_column(table, COLUMN_TEXT, "domain");
	table_column(table, COLUMN_TEXT, "unit");
	table_column(table, COLUMN_TEXT, "source");
	table_column(table, COLUMN_TEXT, "witness");
	table_column(table, COLUMN_TEXT, "event");
	for (const struct view_column *column = view->columns; column->name; column++) {
		if (column->why)
			continue;
		table_cell(table, TONE_PLAIN, column->name);
		table_cell(table, TONE_PLAIN,
			   strcmp(column->domain, "both") ? column->domain : "user plus kernel");
		table_cell(table, TONE_PLAIN, column->unit);
		table_cell(table, TONE_PLAIN, column->source);
		table_cell(table, TONE_PLAIN, text_at(column->entry, "witness"));
		table_cell(table, TONE_PLAIN, text_at(column->entry, "event"));
	}
}

void report_caveats(struct page *page, const struct view *view)
{
	put_absent(page, view);
	put_notes(page, view);
	if (view->full && view->columns->name)
		put_sources(page, view);
}

static void put_sentences(struct page *page, const char *heading, const json_t *sentences)
{
	size_t i;
	json_t *sentence;

	page_heading(page, "%s", heading);
	json_array_foreach(sentences, i, sentence)
		page_item(page, TONE_PLAIN, "%s", json_string_value(sentence) ?: "");
}

void report_standing(struct page *page, const struct view *view)
{
	if (view->full || view->campaign)
		put_sentences(page, "Why this is SMOKE", value_at(view->derived, "reasons"));
	put_sentences(page, "Not claimed", value_at(view->raw, "campaign.file.not_claimed"));
}
