// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* What an auditor must know beside the verdict. Nothing here changes it. */
#include <math.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/scope.h"
#include "receipt/control_parts.h"

static double reading_of(const json_t *run, const char *name)
{
	if (strcmp(name, "unexplained_returns") != 0)
		return number_at(run, name);
	/* One return can cover several entries, so a shortfall is no finding. */
	double beyond = number_at(run, "user_returns") - number_at(run, "irqs") -
			number_at(run, "faults") - number_at(run, "syscalls");

	return beyond < 0 ? 0 : beyond;
}

/* {total, runs} over the runs, or null unless every one has the reading. */
static json_t *confounder(const json_t *runs, const char *name)
{
	json_int_t touched = 0;
	const json_t *run;
	double total = 0;
	size_t i;

	json_array_foreach(runs, i, run) {
		total += reading_of(run, name);
		touched += reading_of(run, name) > 0;
	}
	if (isnan(total) || !json_array_size(runs))
		return json_null();
	return json_pack("{sf sI}", "total", total, "runs", touched);
}

static void add_confounders(const json_t *runs, json_t *analysis, json_t *remarks)
{
	static const char *const names[][2] = {
		{ "faults", "page faults" },
		{ "migrations", "migrations" },
		{ "smis", "SMIs" },
		{ "nmis", "NMIs" },
		{ "unexplained_returns", "returns to user mode that no counted entry explains" },
	};
	json_t *confounders = object_under(analysis, "confounders");

	for (size_t i = 0; i < KCOST_COUNT(names); i++) {
		json_t *found = confounder(runs, names[i][0]);

		json_object_set_new(confounders, names[i][0], found);
		if (integer_at(found, "runs"))
			json_array_append_new(remarks,
					      text_jsonf("%lld of %zu runs had %s (%.0f in all), "
							 "which can add counts of their own.",
							 integer_at(found, "runs"),
							 json_array_size(runs), names[i][1],
							 number_at(found, "total")));
	}
}

static void remark_on_dropped(const json_t *runs, json_t *remarks)
{
	const char *why = NULL;
	size_t i, dropped = 0;
	const json_t *run;

	json_array_foreach(runs, i, run) {
		if (text_at(run, "dropped")) {
			why = text_at(run, "dropped");
			dropped++;
		}
	}
	if (dropped)
		json_array_append_new(
			remarks,
			text_jsonf("The counts of %zu runs were dropped: %s.", dropped, why));
}

static void remark_on_method(const json_t *control, const json_t *analysis, json_t *remarks)
{
	if (text_is(control, "domain", "both"))
		json_array_append_new(
			remarks, json_string("The counters include the kernel domain. This shows "
					     "that the experiment can see an effect, and is no "
					     "evidence about user-domain counts."));
	if (text_is(control, "irq_mode", "task"))
		json_array_append_new(
			remarks, json_string("The interrupt counts include any that hit the loop's "
					     "thread in kernel mode, so a slope can read low."));
	if (text_is(control, "irq_mode", "cpu"))
		json_array_append_new(
			remarks, json_string("The interrupt counts are those of the whole CPU, in "
					     "any mode and task, so a slope can read low."));
	if (text_at(control, "not_injected"))
		json_array_append_new(
			remarks, text_jsonf("Not injected: %s.", text_at(control, "not_injected")));
	if (!text_is(analysis, "side", "UNDETERMINED") &&
	    json_is_null(value_at(analysis, "confounders.smis")))
		json_array_append_new(
			remarks, json_string("SMIs could not be counted. One that reached the "
					     "counters would have broken the samples' agreement."));
}

static void remark_on_deciding_point(const json_t *analysis, json_t *remarks)
{
	json_t *points = json_object_get(analysis, "points");
	size_t extremes[2];

	if (!value_at(analysis, "slopes.instructions"))
		return;
	control_extremes(points, extremes);
	for (size_t i = 0; i < KCOST_COUNT(extremes); i++) {
		json_auto_t *others = json_copy(points);

		json_array_remove(others, extremes[i]);

		json_auto_t *fit = control_fit(others);

		if (text_is(analysis, "verdict", text_at(fit, "verdict")))
			continue;
		json_array_append_new(
			remarks,
			text_jsonf("One point decides: without the run with %.0f interrupts the "
				   "verdict would be %s.",
				   number_at(json_array_get(points, extremes[i]), "irqs"),
				   text_at(fit, "verdict")));
		return;
	}
}

void control_remark(const json_t *control, json_t *analysis)
{
	const json_t *runs = json_object_get(control, "runs");
	json_t *remarks = array_under(analysis, "remarks");

	if (text_is(control, "origin", "imported")) {
		remark_on_deciding_point(analysis, remarks);
		return;
	}
	add_confounders(runs, analysis, remarks);
	remark_on_dropped(runs, remarks);
	remark_on_method(control, analysis, remarks);
}
