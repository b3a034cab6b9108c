// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/linearity.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#define FLAT_FLOOR 2
#define FLAT_COUNTS 100
#define FLAT_SHARE 0.10
#define DISPERSION_FLOOR 0.02
#define MOST_DISAGREEMENT 0.05
#define MOST_NOISE 0.10

/* The sample of a weighted sum of each repeat's three readings. */
static struct sample combine(const struct triple *repeats, size_t count, struct triple weights,
			     double divisor)
{
	g_autofree double *values = g_new0(double, count);

	for (size_t i = 0; i < count; i++) {
		for (int k = 0; k < SCALES; k++)
			values[i] += weights.at[k] * repeats[i].at[k];
		values[i] /= divisor;
	}
	return sample_of(values, count);
}

static bool is_flat(const struct sample *points)
{
	double bound = FLAT_FLOOR, least = INFINITY, most = -INFINITY;

	for (int k = 0; k < SCALES; k++) {
		bound = fmax(bound, points[k].max - points[k].min);
		least = fmin(least, points[k].median);
		most = fmax(most, points[k].median);
	}
	return most - least <= bound &&
	       (bound < FLAT_COUNTS || bound < FLAT_SHARE * points[0].median);
}

/* The two slopes share the 2K reading, so the noise is that of their difference. */
static bool noise_explains(const struct triple *repeats, size_t count, double disagreement)
{
	struct sample gap = combine(repeats, count, (struct triple){ { -2, 3, -1 } }, 2);

	return count > 1 && disagreement <= gsl_cdf_tdist_Pinv(0.995, count - 1) *
						    median_error(gap.deviation, count);
}

static const char *why_unresolved(const struct sample *a, const struct sample *b)
{
	if (a->median <= 0)
		return "no growth from K to 2K shows above the noise";
	if (isnan(a->rsd) || isnan(b->rsd))
		return "a slope averages zero, so its spread is undefined";
	if (fabs(a->median - b->median) > MOST_DISAGREEMENT * a->median)
		return "the two slopes differ by over 5 %, which noise may explain";
	if (a->mad > MOST_NOISE * a->median || b->mad > MOST_NOISE * b->median)
		return "the repeats of a slope spread by over 10 %";
	return NULL;
}

struct linearity linearity_judge(const struct triple *repeats, size_t count, bool noiseless)
{
	struct linearity result = {
		.scant = count < LEAST_REPEATS && !noiseless,
		.points = { combine(repeats, count, (struct triple){ { 1, 0, 0 } }, 1),
			    combine(repeats, count, (struct triple){ { 0, 1, 0 } }, 1),
			    combine(repeats, count, (struct triple){ { 0, 0, 1 } }, 1) },
		.first = combine(repeats, count, (struct triple){ { -1, 1, 0 } }, 1),
		.second = combine(repeats, count, (struct triple){ { 0, -1, 1 } }, 2),
		.overall = combine(repeats, count, (struct triple){ { -1, 0, 1 } }, 3),
	};
	const struct sample *a = &result.first, *b = &result.second;
	double disagreement = fabs(a->median - b->median);
	double dispersion = fmax(fmax(a->rsd, b->rsd), DISPERSION_FLOOR);

	if (result.scant) {
		result.verdict = VERDICT_UNRESOLVED;
		result.why = "a measured counter needs 5 repeats";
	} else if (is_flat(result.points)) {
		result.verdict = VERDICT_FLAT;
		result.why = "K, 2K and 4K differ no more than the repeats do";
	} else if (!isnan(a->rsd) && !isnan(b->rsd) &&
		   disagreement > dispersion * fabs(a->median)) {
		result.verdict = VERDICT_NONLINEAR;
		result.why = "the two slopes differ by more than the repeat dispersion";
		result.within_noise = noise_explains(repeats, count, disagreement);
	} else {
		result.why = why_unresolved(a, b);
		result.verdict = result.why ? VERDICT_UNRESOLVED : VERDICT_LINEAR;
	}
	return result;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "NOT_MEASURED", "FLAT", "NONLINEAR", "UNRESOLVED",
					     "LINEAR" };

	return names[verdict];
}
