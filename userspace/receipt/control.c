// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/control.h"

#include <math.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/scope.h"
#include "receipt/control_parts.h"

#define SELF_TEST_TOLERANCE 0.01

static const char *const injection_kinds[] = { "timer", "ipi", "cpu-clock" };

/* The relative error of the quiet run that came closest to the known count. */
static double self_test_error(const json_t *self_test)
{
	double expected = number_at(self_test, "expected"), best = NAN;
	const json_t *count;
	size_t i;

	json_array_foreach(json_object_get(self_test, "counts"), i, count)
		best = fmin(best, fabs(json_number_value(count) - expected) / expected);
	return best;
}

/* Why the instruction counter cannot be used, or NULL. */
static json_t *why_not_measurable(const json_t *control)
{
	const json_t *counter = value_at(control, "counters.instructions");
	double error = self_test_error(json_object_get(control, "self_test"));

	if (!counter)
		return json_string("There is no series of instructions to judge.");
	if (text_at(counter, "why"))
		return text_jsonf("There is no instruction counter: %s.", text_at(counter, "why"));
	if (text_is(control, "origin", "imported") || error <= SELF_TEST_TOLERANCE)
		return NULL;
	if (isnan(error))
		return json_string("The instruction counter was not tested on the known loop.");
	return text_jsonf("The best of 5 quiet runs is %.1f %% off the loop's known instruction "
			  "count; the limit is 1 %%.",
			  100 * error);
}

/* Each kind of injection alone, with the quiet point. */
static json_t *fit_kinds(const json_t *points)
{
	json_t *kinds = json_array();

	for (size_t k = 0; k < KCOST_COUNT(injection_kinds); k++) {
		json_auto_t *own = json_array();
		json_t *point;
		size_t i;

		if (!find_by_text(points, "kind", injection_kinds[k]))
			continue;
		json_array_foreach(points, i, point)
			if (text_is(point, "kind", "none") ||
			    text_is(point, "kind", injection_kinds[k]))
				json_array_append(own, point);

		json_t *fit = control_fit(own);

		json_object_set_new(fit, "kind", json_string(injection_kinds[k]));
		json_array_append_new(kinds, fit);
	}
	return kinds;
}

/* Why the kinds of injection, or one of them and all together, contradict each other; or NULL. */
static json_t *why_kinds_differ(const json_t *analysis)
{
	const json_t *fit, *first = NULL;
	size_t i;

	json_array_foreach(json_object_get(analysis, "kinds"), i, fit) {
		if (text_is(fit, "verdict", "INCONCLUSIVE"))
			continue;
		if (first && !text_is(fit, "verdict", text_at(first, "verdict")))
			return text_jsonf("The kinds of injection differ: %s gives %s, and %s %s.",
					  text_at(first, "kind"), text_at(first, "verdict"),
					  text_at(fit, "kind"), text_at(fit, "verdict"));
		first = fit;
	}
	if (!first || text_is(analysis, "verdict", "INCONCLUSIVE") ||
	    text_is(analysis, "verdict", text_at(first, "verdict")))
		return NULL;
	return text_jsonf("Alone, %s injection gives %s, but all the points together give %s.",
			  text_at(first, "kind"), text_at(first, "verdict"),
			  text_at(analysis, "verdict"));
}

static void overrule(json_t *analysis, const char *verdict, json_t *why)
{
	if (why)
		json_object_update_new(analysis,
				       json_pack("{ss so}", "verdict", verdict, "why", why));
}

json_t *control_analyse(const json_t *control)
{
	json_t *points = control_points(control);
	json_t *analysis = control_fit(points);
	json_t *unusable = why_not_measurable(control);

	json_object_set_new(analysis, "kinds", unusable ? json_array() : fit_kinds(points));
	overrule(analysis, "UNEXPLAINED", why_kinds_differ(analysis));
	overrule(analysis, "NOT_MEASURABLE", unusable);
	json_object_set_new(analysis, "literal", control_literal(points));
	json_object_set_new(analysis, "points", points);
	control_side(control, analysis);
	control_remark(control, analysis);
	return analysis;
}
