// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/pilot.h"

#include <glib.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "lib/error.h"
#include "lib/scope.h"

/* 4K must fit an int, or many programs would misread it. */
#define MOST_ITERS 500000000
#define LEAST_REPEATS 5
#define MOST_REPEATS 60
/* The work at K must dwarf the jitter of start-up, which the subtraction does not cancel. */
#define WORK_OVER_JITTER 50

/* Noise only ever adds time, so the least of a few tries is the best guess. */
static int least_time(const struct pilot *pilot, json_int_t iters, int tries, double *least)
{
	for (double seconds; tries--; *least = fmin(*least, seconds))
		KCOST_TRY(pilot->time(pilot->context, iters, &seconds));
	return 0;
}

static int time_start_up(const struct pilot *pilot, double *fixed_s, double *jitter_s)
{
	double times[7], scratch[KCOST_COUNT(times)], spent_s = 0;
	size_t count = 0;

	while (count < KCOST_COUNT(times) && (count < 2 || spent_s < pilot->budget_s / 10)) {
		KCOST_TRY(pilot->time(pilot->context, 1, &times[count]));
		spent_s += times[count++];
	}
	*fixed_s = gsl_stats_min(times, 1, count);
	*jitter_s = gsl_stats_mad(times, 1, count, scratch);
	return 0;
}

static json_int_t two_digits(double count)
{
	double step = fmax(1, pow(10, floor(log10(count)) - 1));

	return fmax(1, round(count / step) * step);
}

int pilot_choose_iters(const struct pilot *pilot, json_int_t *iters)
{
	double fixed_s, jitter_s, work_s = 0;

	KCOST_TRY(time_start_up(pilot, &fixed_s, &jitter_s));

	/* A triple does 7K iterations. Leave room for three times the fewest repeats. */
	double affordable_s = (pilot->budget_s / (3 * LEAST_REPEATS) - 3 * fixed_s) / 7;
	double wanted_s = fmax(fmax(pilot->work_s, fixed_s / 2),
			       fmin(WORK_OVER_JITTER * jitter_s, affordable_s));

	for (*iters = 1; *iters < MOST_ITERS;) {
		double seconds = INFINITY;

		/* Small steps near the end, in case the cost is far worse than linear. */
		*iters = MIN(*iters * (work_s < wanted_s / 32 ? 8 : 2), MOST_ITERS);
		KCOST_TRY(least_time(pilot, *iters, 1, &seconds));
		if (seconds - fixed_s >= wanted_s * 0.7)
			KCOST_TRY(least_time(pilot, *iters, 2, &seconds));
		work_s = seconds - fixed_s;
		if (work_s >= wanted_s * 0.7) {
			*iters = two_digits(fmin(*iters * wanted_s / work_s, MOST_ITERS));
			return 0;
		}
	}
	if (work_s > wanted_s / 4)
		return 0;
	return kcost_fail(
		KCOST_SUBJECT_FAILED,
		"it ignores its count: %d iterations took no longer than 1; check that it "
		"reads {iters}, and that its loop is not optimised away",
		MOST_ITERS);
}

int pilot_time_triple(const struct pilot *pilot, json_int_t iters, double *seconds)
{
	*seconds = 0;
	for (int scale = 1; scale <= 4; scale *= 2) {
		double one_s;

		KCOST_TRY(pilot->time(pilot->context, iters * scale, &one_s));
		*seconds += one_s;
	}
	return 0;
}

int pilot_choose_repeats(double budget_s, double repeat_s)
{
	return fmax(LEAST_REPEATS, fmin(MOST_REPEATS, budget_s / repeat_s));
}
