// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/statistics.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* How many values at each end lie outside the median's 95 % interval. */
static size_t ranks_outside(size_t count)
{
	if (count < 9)
		return 0;

	/* The normal approximation is never more than a rank or two away. */
	size_t outside = (size_t)(count / 2.0 - sqrt(count)) + 1;

	while (outside && gsl_cdf_binomial_P(outside, 0.5, count) > 0.025)
		outside--;
	return outside;
}

struct sample sample_of(double *values, size_t count)
{
	g_autofree double *work = g_new(double, count);
	size_t outside = ranks_outside(count);

	gsl_sort(values, 1, count);

	struct sample sample = {
		.count = count,
		.median = gsl_stats_median_from_sorted_data(values, 1, count),
		.min = values[0],
		.max = values[count - 1],
		.mad = gsl_stats_mad(values, 1, count, work),
		.low = values[outside],
		.high = values[count - 1 - outside],
	};
	/* GSL's running mean can miss an exact 0, which would hide an undefined RSD. */
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	sample.mean = sum / count;
	if (sample.min < sample.max) {
		sample.deviation = gsl_stats_sd_m(values, 1, count, sample.mean);
		sample.rsd = sum != 0 ? sample.deviation / fabs(sample.mean) : NAN;
	}
	return sample;
}

double median_error(double deviation, size_t count)
{
	return deviation * sqrt(M_PI_2 / count);
}

json_t *real_or_null(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}
