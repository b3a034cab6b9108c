// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/comparison.h"

#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/ledger.h"
#include "report/figure.h"

static const struct wording {
	const char *result, *words;
	enum tone tone;
} wordings[] = {
	{ "higher", "higher", TONE_BAD },
	{ "lower", "lower", TONE_GOOD },
	{ "turned-nonlinear", "no longer linear", TONE_BAD },
	{ "none-shown", "no change shown", TONE_PLAIN },
	{ "no-interval", "no interval", TONE_QUIET },
	{ "not-compared", "not compared", TONE_QUIET },
	{ "flat", "no change shown", TONE_QUIET },
	{ "ambient", "not judged", TONE_QUIET },
};

static const char *const beside[] = {
	"sys_ns", "syscalls", "faults", "switches_voluntary", "switches_involuntary", "irqs"
};

static const struct wording *wording_of(const json_t *change)
{
	const struct wording *wording = wordings;

	while (!text_is(change, "result", wording->result))
		wording++;
	return wording;
}

static void side_cell(struct table *table, const json_t *change, const char *name)
{
	const json_t *side = value_at(change, name);
	double value = number_at(side, "value");

	if (isnan(value) && text_at(side, "verdict"))
		table_cell(table, TONE_QUIET, text_at(side, "verdict"));
	else if (value >= 1e6 && text_is(change, "unit", "count"))
		table_cell(table, TONE_PLAIN, figure_brief(value).text);
	else
		table_cell(table, TONE_PLAIN, figure_in(text_at(change, "unit"), value).text);
}

static struct figure signed_figure(const json_t *change, const char *percent_key, const char *key)
{
	double percent = number_at(change, percent_key), amount = number_at(change, key);
	struct figure figure = { "" };

	if (!isnan(percent))
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%", percent);
	else if (!isnan(amount))
		snprintf(figure.text, sizeof(figure.text), "%c%.40s", amount < 0 ? '-' : '+',
			 figure_in(text_at(change, "unit"), fabs(amount)).text);
	return figure;
}

static bool ratio_is_undefined(const json_t *change)
{
	return isnan(number_at(change, "percent")) && !isnan(number_at(change, "difference")) &&
	       number_at(change, "before.value") != number_at(change, "after.value") &&
	       isnan(number_at(change, "percent_low"));
}

static void change_row(struct table *table, const json_t *change)
{
	const struct wording *wording = wording_of(change);

	table_cell(table, TONE_PLAIN, text_at(change, "counter"));
	table_cell(table, TONE_PLAIN,
		   text_is(change, "domain", "both") ? "user+kernel" : text_at(change, "domain"));
	side_cell(table, change, "before");
	side_cell(table, change, "after");
	table_cellf(table, wording->tone, "%s%s",
		    signed_figure(change, "percent", "difference").text,
		    ratio_is_undefined(change) ? " (ratio undefined)" : "");
	if (isnan(number_at(change, "low")))
		table_cell(table, TONE_PLAIN, "");
	else
		table_cellf(table, TONE_PLAIN, "%s to %s",
			    signed_figure(change, "percent_low", "low").text,
			    signed_figure(change, "percent_high", "high").text);
	table_cell(table, wording->tone, wording->words);
}

static const char *per_what(const json_t *comparison)
{
	if (text_is(comparison, "kind", "campaign"))
		return "transition";
	if (text_is(comparison, "kind", "marginal"))
		return "iteration";
	return text_is(comparison, "kind", "regions") ? "window" : "run";
}

static char *cell_name(const json_t *comparison, const json_t *item)
{
	if (text_is(comparison, "kind", "campaign"))
		return g_strdup_printf("%s at n = %lld", text_at(item, "row"),
				       integer_at(item, "n"));
	return g_strdup(text_at(item, "row"));
}

/* These say nothing that the line of kernel work does not. */
static bool is_quiet(const json_t *change)
{
	return text_is(change, "result", "ambient") || text_is(change, "result", "flat") ||
	       (text_is(change, "result", "not-compared") && text_is(change, "domain", "kernel"));
}

static struct figure reading_of(const json_t *change, const char *name)
{
	const json_t *side = value_at(change, name);

	return figure_in(text_at(change, "unit"),
			 number_at(side, value_at(side, "verdict") ? "at_k" : "value"));
}

static void show_kernel_work(struct page *page, const json_t *changes)
{
	bool scaled = value_at(json_array_get(changes, 0), "before.verdict");
	g_autoptr(GString) line = g_string_new(NULL);

	for (size_t i = 0; i < KCOST_COUNT(beside); i++) {
		const json_t *change = find_by_text(changes, "counter", beside[i]);

		if (change)
			g_string_append_printf(line, "%s%s %s -> %s", line->len ? ", " : "",
					       beside[i], reading_of(change, "before").text,
					       reading_of(change, "after").text);
	}
	if (line->len)
		page_paragraph(page, TONE_QUIET, "Kernel work in a window%s: %s",
			       scaled ? " at K" : "", line->str);
}

static void show_cell(struct page *page, const json_t *comparison, const json_t *changes)
{
	static const char *const domains[] = { "user", "both", "kernel" };
	g_autofree char *name = cell_name(comparison, json_array_get(changes, 0));
	struct table *table = page_table(page, "%s: cost per %s", name, per_what(comparison));
	json_t *change;
	size_t i;

	table_column(table, COLUMN_KEY, "counter");
	table_column(table, COLUMN_TEXT, "domain");
	table_column(table, COLUMN_NUMBER, "before");
	table_column(table, COLUMN_NUMBER, "after");
	table_column(table, COLUMN_NUMBER, "change");
	table_column(table, COLUMN_NUMBER, "interval");
	table_column(table, COLUMN_TEXT, "result");
	for (size_t d = 0; d < KCOST_COUNT(domains); d++)
		json_array_foreach(changes, i, change)
			if (text_is(change, "domain", domains[d]) && !is_quiet(change))
				change_row(table, change);
	show_kernel_work(page, changes);
}

static void show_cells(struct page *page, const json_t *comparison)
{
	const json_t *changes = value_at(comparison, "changes");
	json_auto_t *of_cell = json_array();
	json_t *change;
	size_t i;

	json_array_foreach(changes, i, change) {
		const json_t *next = json_array_get(changes, i + 1);

		json_array_append(of_cell, change);
		if (text_is(next, "row", text_at(change, "row")) &&
		    integer_at(next, "n") == integer_at(change, "n"))
			continue;
		show_cell(page, comparison, of_cell);
		json_array_clear(of_cell);
	}
}

static void show_setting(struct page *page, const json_t *comparison)
{
	json_t *item;
	size_t i;

	json_array_foreach(value_at(comparison, "cautions"), i, item)
		page_item(page, TONE_WARNING, "Caution: %s", json_string_value(item));
	json_array_foreach(value_at(comparison, "differences"), i, item)
		page_item(page, TONE_WARNING, "Differs: %s was %s, and is %s",
			  text_at(item, "what"), text_at(item, "before"), text_at(item, "after"));
	json_array_foreach(value_at(comparison, "unpaired"), i, item) {
		g_autofree char *name = cell_name(comparison, item);

		page_item(page, TONE_WARNING, "Not compared: %s %s the %s receipt", name,
			  true_at(item, "failed") ? "failed in" : "has no runs in",
			  text_is(item, "only_in", "before") ? "second" : "first");
	}
}

static void show_outcome(struct page *page, const json_t *comparison)
{
	const json_t *failures = value_at(comparison, "failures");
	size_t changed = 0, judged = 0, i;
	json_t *item;

	json_array_foreach(value_at(comparison, "changes"), i, item) {
		enum tone tone = wording_of(item)->tone;

		changed += tone == TONE_BAD || tone == TONE_GOOD;
		judged += tone != TONE_QUIET;
	}
	page_paragraph(page, TONE_STRONG, "A change shows in %zu of the %zu figures judged.",
		       changed, judged);
	if (!failures)
		return;
	page_paragraph(page, json_array_size(failures) ? TONE_BAD : TONE_GOOD,
		       "Limit %g%%: %zu past it; %lld figures judged, %lld could not be.",
		       number_at(comparison, "limit.percent"), json_array_size(failures),
		       integer_at(comparison, "limit.judged"),
		       integer_at(comparison, "limit.unjudged"));
	json_array_foreach(failures, i, item) {
		g_autofree char *name = cell_name(comparison, item);

		if (value_at(item, "counter"))
			page_item(page, TONE_BAD, "%s: %s is %s", name, text_at(item, "counter"),
				  wording_of(item)->words);
		else
			page_item(page, TONE_BAD, "%s: it now fails", name);
	}
}

void comparison_show(struct page *page, const json_t *comparison)
{
	if (text_is(comparison, "counters", "simulated"))
		page_mark(page, "SMOKE, user counters simulated");
	else if (true_at(comparison, "emulated"))
		page_mark(page, "SMOKE, emulated CPU");
	else if (text_is(comparison, "kind", "campaign") && !true_at(comparison, "admitted"))
		page_mark(page, "SMOKE");
	show_setting(page, comparison);
	show_cells(page, comparison);
	show_outcome(page, comparison);
}
