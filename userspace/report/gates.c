// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "report/sections.h"

static void put_outcome(struct table *table, const json_t *gate)
{
	g_autoptr(GString) detail = g_string_new(NULL);
	const json_t *failure = value_at(gate, "failure");
	bool passed = true_at(gate, "passed"), differed = text_at(failure, "field");
	const char *rule;
	json_t *state;

	if (text_at(gate, "mutant"))
		table_cell(table, differed ? TONE_GOOD : TONE_BAD,
			   differed ? "caught" : "not caught");
	else
		table_cell(table, passed ? TONE_GOOD : TONE_BAD, passed ? "passed" : "failed");
	if (differed)
		list_add(detail, "%s differs at op %lld of %s", text_at(failure, "field"),
			 integer_at(failure, "op"), shown_at(failure, "vector"));
	else if (failure)
		list_add(detail, "%s", shown_at(failure, "error"));
	else
		list_add(detail, "%s ops", figure_count(number_at(gate, "ops")).text);
	json_object_foreach(passed ? value_at(gate, "rules") : NULL, rule, state)
		if (g_strcmp0(json_string_value(state), "held") != 0)
			list_add(detail, "%s %s", rule, json_string_value(state) ?: "unknown");
	table_cell(table, TONE_QUIET, detail->str);
}

static void put_gates(struct page *page, const struct view *view)
{
	struct table *table = page_table(page, "The vector suite, on each row and each mutant");
	size_t i;
	json_t *gate;

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_NUMBER, "n");
	table_column(table, COLUMN_TEXT, "mutant");
	table_column(table, COLUMN_TEXT, "outcome");
	table_column(table, COLUMN_PROSE, "");
	json_array_foreach(value_at(view->raw, "gates"), i, gate) {
		table_cell(table, TONE_PLAIN, shown_at(gate, "row"));
		table_cell(table, TONE_PLAIN,
			   integer_at(gate, "n") ? figure_count(number_at(gate, "n")).text : "");
		table_cell(table, TONE_PLAIN, text_at(gate, "mutant"));
		put_outcome(table, gate);
	}
}

static void put_toolchains(struct page *page, const struct view *view)
{
	struct table *table = page_table(page, "Toolchains");
	size_t i;
	json_t *row;

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_PROSE, "version");
	table_column(table, COLUMN_TEXT, "expected");
	table_column(table, COLUMN_PROSE, "flags");
	json_array_foreach(value_at(view->raw, "rows"), i, row) {
		table_cell(table, TONE_PLAIN, shown_at(row, "name"));
		table_cell(table, TONE_PLAIN, shown_at(row, "toolchain.version"));
		table_cell(table, TONE_PLAIN, text_at(row, "toolchain.expected"));
		table_cell(table, TONE_PLAIN, text_at(row, "toolchain.flags"));
	}
}

static void put_features(struct page *page, const char *label, const json_t *sets)
{
	KCOST_AUTO_FREE char *text = json_dumps(sets, 0);

	if (text)
		page_fact(page, label, TONE_PLAIN, "%s", text);
}

static json_t *built_features(const struct view *view)
{
	json_t *sets = json_object(), *row;
	size_t i;

	json_array_foreach(value_at(view->raw, "campaign.file.rows"), i, row)
		if (value_at(row, "image.features") && view_runs(view, shown_at(row, "name")))
			json_object_set(sets, shown_at(row, "name"),
					value_at(row, "image.features"));
	return sets;
}

static void put_images(struct page *page, const struct view *view)
{
	struct table *table = page_table(page, "Images");
	size_t i, j;
	json_t *row, *build;

	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_NUMBER, "n");
	table_column(table, COLUMN_PROSE, "SHA-256");
	json_array_foreach(value_at(view->raw, "rows"), i, row)
		json_array_foreach(value_at(row, "builds"), j, build) {
			table_cell(table, TONE_PLAIN, shown_at(row, "name"));
			table_cell(table, TONE_PLAIN, figure_count(number_at(build, "n")).text);
			table_cell(table, TONE_QUIET, shown_at(build, "sha256"));
		}
}

static void put_census(struct page *page, const struct view *view)
{
	const json_t *census = value_at(view->derived, "census");
	g_autoptr(GString) uncovered = g_string_new(NULL);
	size_t i;
	json_t *place;

	if (!census)
		return;
	page_fact(page, "Census", TONE_PLAIN, "%s of %s witnesses held",
		  figure_count(number_at(census, "held")).text,
		  figure_count(number_at(census, "witnesses")).text);
	json_array_foreach(value_at(census, "uncovered"), i, place)
		list_add(uncovered, "%s at n = %.0f", shown_at(place, "row"),
			 number_at(place, "n"));
	if (uncovered->len)
		page_fact(page, "No battery for", TONE_WARNING, "%s", uncovered->str);
}

static void put_subject(struct page *page, const struct view *view)
{
	const json_t *reviewed = value_at(view->raw, "campaign.file.subject.reviewed");
	json_auto_t *built = built_features(view);
	bool by_commit = text_at(reviewed, "commit");

	if (!value_at(view->raw, "census"))
		return;
	page_fact(page, by_commit ? "Reviewed commit" : "Reviewed sources", TONE_PLAIN, "%s",
		  shown_at(reviewed, by_commit ? "commit" : "sha256"));
	page_fact(page, by_commit ? "Measured commit" : "Measured sources", TONE_PLAIN, "%s",
		  shown_at(view->raw, by_commit ? "census.commit" : "census.sources_sha256"));
	put_features(page, "Reviewed features", value_at(reviewed, "features"));
	put_features(page, "Measured features", built);
	page_fact(page, "Reviewed toolchain", TONE_PLAIN, "%s", shown_at(reviewed, "toolchain"));
}

static void put_tally(struct page *page, const struct view *view)
{
	size_t builds = 0, passed = 0, mutants = 0, caught = 0, i;
	json_t *gate;

	json_array_foreach(value_at(view->raw, "gates"), i, gate) {
		bool mutant = text_at(gate, "mutant");

		builds += !mutant;
		passed += !mutant && true_at(gate, "passed");
		mutants += mutant;
		caught += mutant && text_at(gate, "failure.field");
	}
	page_fact(page, "Gates", passed == builds && caught == mutants ? TONE_PLAIN : TONE_BAD,
		  "%zu of %zu builds passed the vectors; %zu of %zu mutants were caught", passed,
		  builds, caught, mutants);
}

void report_gates(struct page *page, const struct view *view)
{
	page_heading(page, "Gates and subject");
	put_tally(page, view);
	put_census(page, view);
	if (!view->full)
		return;
	put_subject(page, view);
	put_toolchains(page, view);
	page_fold(page, "Each gate, and the hash of each image");
	put_gates(page, view);
	put_images(page, view);
}
