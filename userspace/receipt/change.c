// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/change.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/series.h"

/* What two runs of one program differ by, however well the repeats of each agree. */
#define SIMULATED_DRIFT 0.002
#define STEADY_DRIFT 0.01
#define LONE_COUNT_DRIFT 0.05
#define LONE_TIME_DRIFT 0.35
#define LONE_TIME_NS 1e6
#define NOISY_DRIFT 0.07
#define SYSTEM_DRIFT 0.20
#define CROWDED_DRIFT 0.25
#define COUNTS_DRIFT 2

#define PREEMPTION_NS 10e6
#define LEAST_BEND 1.1
#define CONFIDENCE 0.99

/* The program alone decides these. */
static const char *const steady_columns[] = { "instructions", "branches", "cond_branches",
					      "l1d_access",   "syscalls", NULL };
static const char *const time_columns[] = { "cpu_ns", "wall_ns", NULL };
/* The rest of the machine decides these, or they repeat another column coarsely. */
static const char *const ambient_columns[] = { "irqs",
					       "irqs_user",
					       "irq_ns",
					       "softirq_ns",
					       "migrations",
					       "switches_voluntary",
					       "switches_involuntary",
					       "user_returns",
					       "rusage_sys_ns",
					       "rusage_user_ns",
					       "rusage_switches",
					       "faults_user",
					       "kernel_instructions",
					       "kernel_cycles",
					       NULL };

struct estimate {
	const char *verdict; /* where there are K, 2K and 4K */
	bool known;
	bool quotable; /* the value may be printed */
	bool bent;     /* the cost of a unit rises with their number */
	double value;  /* for one unit, one window or one run */
	double spread; /* of one repeat */
	double doubt;  /* what more repeats would not remove */
	double at_k;   /* the median reading at K */
	size_t repeats;
};

/* A few repeats cannot tell an outlier from their spread; many can, unless they have two modes. */
static double spread_of(const struct sample *sample)
{
	if (sample->count < 9)
		return sample->deviation;
	return fmax(sample->mad, (sample->high - sample->low) / 4 / median_error(1, sample->count));
}

/* Noise alone makes many cells NONLINEAR, so every repeat must show the cost curving up. */
static bool is_bent(const struct linearity *judged)
{
	return judged->verdict == VERDICT_NONLINEAR && !judged->within_noise &&
	       judged->second.low > judged->first.high &&
	       judged->second.median > LEAST_BEND * judged->first.median;
}

/* Outside a campaign a slope blurred by noise still has a range, which a large change leaves. */
static bool has_range(struct side side, const struct linearity *judged)
{
	return (judged->verdict == VERDICT_UNRESOLVED || judged->within_noise) &&
	       !side.ledger->campaign && !judged->scant && judged->overall.low > 0;
}

static struct estimate estimate_marginal(struct side side)
{
	struct linearity judged = series_judge(side.ledger, side.cell, side.column);
	bool linear = judged.verdict == VERDICT_LINEAR, flat = judged.verdict == VERDICT_FLAT;
	const struct sample *slope = linear ? &judged.first : &judged.overall;
	double units = side.cell->units, gap = fabs(judged.first.median - judged.second.median);

	return (struct estimate){
		.verdict = verdict_name(judged.verdict),
		.known = linear || flat || has_range(side, &judged),
		.quotable = linear,
		.bent = is_bent(&judged),
		.value = flat ? 0 : slope->median / units,
		.spread = spread_of(slope) / units,
		.doubt = (fmax(COUNTS_DRIFT, gap) + (flat ? fabs(slope->median) : 0)) / units,
		.at_k = slope->count ? judged.points[0].median : NAN,
		.repeats = slope->count,
	};
}

static double median_windows(const struct ledger_cell *cell)
{
	g_autofree double *windows = g_new(double, cell->runs->len);
	size_t count = 0;

	LEDGER_RUNS(run, cell->runs)
		windows[count++] = run_windows(run);
	return sample_of(windows, count).median;
}

static struct estimate estimate_of(struct side side)
{
	if (side.ledger->scaled)
		return estimate_marginal(side);

	bool per_window = ledger_is(side.ledger, "regions");
	struct sample sample = series_sample(side.cell, side.column, per_window);
	double doubt = sample.count == 1 && text_is(side.column->json, "unit", "ns") ? LONE_TIME_NS
										     : COUNTS_DRIFT;

	return (struct estimate){
		.known = sample.count,
		.quotable = sample.count,
		.value = sample.median,
		.spread = spread_of(&sample),
		.doubt = doubt / (per_window ? median_windows(side.cell) : 1),
		.at_k = NAN,
		.repeats = sample.count,
	};
}

/* Welch's interval for the difference of two medians. */
static double sampling_error(const struct estimate *a, const struct estimate *b)
{
	double va = pow(median_error(a->spread, a->repeats), 2);
	double vb = pow(median_error(b->spread, b->repeats), 2);

	if (va + vb == 0)
		return 0;

	double wa = va / (va + vb), wb = 1 - wa;
	double freedom =
		1 / (wa * wa / fmax(1, a->repeats - 1.0) + wb * wb / fmax(1, b->repeats - 1.0));

	return gsl_cdf_tdist_Pinv((1 + CONFIDENCE) / 2, fmax(1, floor(freedom))) * sqrt(va + vb);
}

/* The share of wall time that other programs may have taken from it, in its worse runs. */
static double contention(struct side side)
{
	g_autofree double *shares = g_new(double, side.cell->runs->len);
	size_t count = 0;

	LEDGER_RUNS(run, side.cell->runs) {
		double wall = run_reading(run, "wall_ns"), away = wall - run_reading(run, "cpu_ns");
		double preempted = run_reading(run, "switches_involuntary") * PREEMPTION_NS;

		if (!isnan(away) && wall > 0)
			shares[count++] = fmax(0, fmin(away, preempted)) / wall;
	}
	return count ? sample_of(shares, count).high : 0;
}

/* NaN where one run says too little. */
static double drift_share(struct side side, size_t repeats)
{
	bool steady = g_strv_contains(steady_columns, side.column->name);

	if (true_at(ledger_pass(side.ledger, side.column->pass), "simulated"))
		return steady ? SIMULATED_DRIFT : NOISY_DRIFT;
	if (repeats < 2 && steady)
		return LONE_COUNT_DRIFT;
	if (repeats < 2)
		return g_strv_contains(time_columns, side.column->name) ? LONE_TIME_DRIFT : NAN;
	if (!strcmp(side.column->name, "sys_ns"))
		return SYSTEM_DRIFT;
	return steady ? STEADY_DRIFT : NOISY_DRIFT;
}

/* A busy machine makes the subject wait for a CPU, and slows it through the caches they share. */
static double crowding(struct side side, const struct estimate *estimate)
{
	if (!strcmp(side.column->name, "wall_ns"))
		return contention(side) * estimate->value;
	if (text_is(side.column->json, "unit", "ns") || !strcmp(side.column->name, "cycles"))
		return CROWDED_DRIFT * contention(side) * estimate->value;
	return 0;
}

/* Whatever moves the repeats apart also moves whole runs, and no averaging removes that. */
static double half_width(struct side before, struct side after, const struct estimate *a,
			 const struct estimate *b)
{
	const double terms[] = {
		sampling_error(a, b),
		drift_share(before, MIN(a->repeats, b->repeats)) * a->value,
		hypot(a->spread, b->spread),
		fmax(a->doubt, b->doubt),
		fmax(crowding(before, a), crowding(after, b)),
	};
	double half = 0;

	for (size_t i = 0; i < KCOST_COUNT(terms); i++)
		half = hypot(half, terms[i]);
	return half;
}

static json_t *side_json(const struct estimate *estimate)
{
	return json_pack("{ss*soso}", "verdict", estimate->verdict, "value",
			 real_or_null(estimate->quotable ? estimate->value : NAN), "at_k",
			 real_or_null(estimate->at_k));
}

static const char *judge(struct side before, struct side after, const struct estimate *a,
			 const struct estimate *b, json_t *change)
{
	if (g_strv_contains(ambient_columns, after.column->name))
		return "ambient";
	if (a->quotable && b->bent)
		return "turned-nonlinear";
	if (!a->known || !b->known)
		return "not-compared";
	if (a->verdict && !a->value && !b->value)
		return "flat";

	double difference = b->value - a->value, half = half_width(before, after, a, b);
	bool priced = (a->quotable || !a->value) && (b->quotable || !b->value);

	json_object_update_new(
		change,
		json_pack("{sosososososo}", "difference", real_or_null(priced ? difference : NAN),
			  "low", real_or_null(difference - half), "high",
			  real_or_null(difference + half), "percent",
			  real_or_null(priced ? 100 * difference / a->value : NAN), "percent_low",
			  real_or_null(100 * (difference - half) / a->value), "percent_high",
			  real_or_null(100 * (difference + half) / a->value)));
	if (isnan(half))
		return "no-interval";
	if (fabs(difference) <= half)
		return "none-shown";
	return difference > 0 ? "higher" : "lower";
}

json_t *change_between(struct side before, struct side after)
{
	struct estimate a = estimate_of(before), b = estimate_of(after);

	if (!a.repeats && !b.repeats)
		return NULL;

	json_t *change = json_pack("{sssIsssssssoso}", "row", after.cell->row->name, "n",
				   after.cell->n, "counter", after.column->name, "domain",
				   text_at(after.column->json, "domain"), "unit",
				   text_at(after.column->json, "unit"), "before", side_json(&a),
				   "after", side_json(&b));

	json_object_set_new(change, "result", json_string(judge(before, after, &a, &b, change)));
	return change;
}
