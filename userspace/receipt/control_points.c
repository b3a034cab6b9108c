// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/document.h"
#include "receipt/control.h"
#include "receipt/control_parts.h"

/* What a counter's excess is over: the known count, or failing that its smallest reading. */
static double baseline_of(const json_t *control, const char *counter)
{
	const json_t *described = json_object_get(json_object_get(control, "counters"), counter);
	double baseline = number_at(described, "expected");
	const json_t *run;
	size_t i;

	if (!isnan(baseline))
		return baseline;
	json_array_foreach(json_object_get(control, "runs"), i, run)
		baseline = fmin(baseline, number_at(json_object_get(run, "counts"), counter));
	return baseline;
}

/* NaN unless every run has the reading. */
static double median_of(const json_t *runs, const char *path)
{
	size_t count = json_array_size(runs);
	g_autofree double *values = g_new(double, count);

	for (size_t i = 0; i < count; i++) {
		values[i] = number_at(json_array_get(runs, i), path);
		if (isnan(values[i]))
			return NAN;
	}
	return count ? gsl_stats_median(values, 1, count) : NAN;
}

static void set_if_known(json_t *object, const char *key, double value)
{
	if (!isnan(value))
		json_object_set_new(object, key, json_real(value));
}

static json_t *point_of(const json_t *runs, const json_t *baselines, size_t min_runs)
{
	json_auto_t *counted = json_array();
	json_t *point = json_object();
	json_t *excess = object_under(point, "excess");
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (!json_object_get(run, "dropped"))
			json_array_append(counted, run);

	bool enough = json_array_size(counted) >= min_runs;
	const json_t *used = enough ? counted : runs;

	set_if_known(point, "irqs", median_of(used, "irqs"));
	set_if_known(point, "injected", median_of(used, "injected"));
	set_if_known(point, "wall_ns", median_of(used, "wall_ns"));
	for (const char *const *counter = control_counters; enough && *counter; counter++) {
		g_autofree char *path = g_strconcat("counts.", *counter, NULL);

		set_if_known(excess, *counter,
			     median_of(used, path) - number_at(baselines, *counter));
	}
	return point;
}

static const char *kind_of(const json_t *run)
{
	const char *kind = text_at(run, "kind");

	return kind ? kind : "none";
}

/* No injection first, then each kind by rising rate. */
static int compare_rates(const void *left, const void *right)
{
	const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
	json_int_t a_hz = integer_at(a, "rate_hz"), b_hz = integer_at(b, "rate_hz");
	int by_injection = (a_hz > 0) - (b_hz > 0), by_kind = g_strcmp0(kind_of(a), kind_of(b));

	if (by_injection)
		return by_injection;
	return by_kind ? by_kind : (a_hz > b_hz) - (a_hz < b_hz);
}

static void add_rate_medians(json_t *points, const json_t *runs, const json_t *baselines)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	json_t *run;
	size_t i;

	json_array_foreach(runs, i, run)
		g_ptr_array_add(sorted, run);
	g_ptr_array_sort(sorted, compare_rates);
	for (size_t first = 0; first < sorted->len; first = i) {
		json_auto_t *same = json_array();

		for (i = first;
		     i < sorted->len && !compare_rates(&sorted->pdata[first], &sorted->pdata[i]);
		     i++)
			json_array_append(same, sorted->pdata[i]);

		json_t *point = point_of(same, baselines, CONTROL_MIN_RUNS_PER_RATE);

		run = sorted->pdata[first];
		json_object_update_new(point, json_pack("{ss sI}", "kind", kind_of(run), "rate_hz",
							integer_at(run, "rate_hz")));
		json_object_set_new(point, "runs", json_integer(json_array_size(same)));
		json_array_append_new(points, point);
	}
}

json_t *control_points(const json_t *control)
{
	const json_t *runs = json_object_get(control, "runs");
	json_auto_t *baselines = json_object();
	json_t *points = json_array();
	json_t *run;
	size_t i;

	for (const char *const *counter = control_counters; *counter; counter++)
		set_if_known(baselines, *counter, baseline_of(control, *counter));
	if (text_is(control, "origin", "measured")) {
		add_rate_medians(points, runs, baselines);
		return points;
	}
	json_array_foreach(runs, i, run) {
		json_auto_t *alone = json_pack("[O]", run);

		json_array_append_new(points, point_of(alone, baselines, 1));
	}
	return points;
}

static json_t *delta_of(const json_t *points, const char *counter)
{
	g_autofree char *excess = g_strconcat("excess.", counter, NULL);
	const json_t *point, *low = NULL, *high = NULL;
	size_t i;

	json_array_foreach(points, i, point) {
		if (!value_at(point, excess))
			continue;
		if (!low || number_at(point, "irqs") < number_at(low, "irqs"))
			low = point;
		if (!high || number_at(point, "irqs") > number_at(high, "irqs"))
			high = point;
	}
	if (low == high)
		return NULL;
	return json_pack("{sf sf}", "irqs", number_at(high, "irqs") - number_at(low, "irqs"),
			 "delta", number_at(high, excess) - number_at(low, excess));
}

json_t *control_literal(const json_t *points)
{
	return json_pack("{so* so*}", "instructions", delta_of(points, "instructions"), "branches",
			 delta_of(points, "branches"));
}
