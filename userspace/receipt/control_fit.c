// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/document.h"
#include "base/text.h"
#include "receipt/control.h"
#include "receipt/control_parts.h"

#define BAND 0.1
#define MIN_POINTS 5
#define MIN_SPAN 50

/* The slope and its interval are NaN where no line can be fitted. */
struct line {
	size_t points;
	double span, mean_irqs, mean_excess;
	double slope, low, high;
};

static struct line fit_line(const json_t *points, const char *counter)
{
	g_autofree double *irqs = g_new(double, json_array_size(points));
	g_autofree double *excess = g_new(double, json_array_size(points));
	struct line line = { .slope = NAN, .low = NAN, .high = NAN };
	double intercept, cov00, cov01, variance, residuals;
	const json_t *point;
	size_t i, n = 0;

	json_array_foreach(points, i, point) {
		irqs[n] = number_at(point, "irqs");
		excess[n] = number_at(json_object_get(point, "excess"), counter);
		n += !isnan(excess[n]);
	}
	line.points = n;
	if (n)
		line.span = gsl_stats_max(irqs, 1, n) - gsl_stats_min(irqs, 1, n);
	if (n < 3 || line.span == 0)
		return line;
	gsl_fit_linear(irqs, 1, excess, 1, n, &intercept, &line.slope, &cov00, &cov01, &variance,
		       &residuals);

	double margin = gsl_cdf_tdist_Pinv(0.975, n - 2) * sqrt(variance);

	line.low = line.slope - margin;
	line.high = line.slope + margin;
	line.mean_irqs = gsl_stats_mean(irqs, 1, n);
	line.mean_excess = gsl_stats_mean(excess, 1, n);
	return line;
}

static bool lies_at(const struct line *line, double value)
{
	return line->low >= value - BAND && line->high <= value + BAND;
}

static bool lies_clear_of(const struct line *line, double value)
{
	return line->low > value + BAND || line->high < value - BAND;
}

static json_t *decided(const char *verdict, json_t *why)
{
	return json_pack("{ss so}", "verdict", verdict, "why", why);
}

static json_t *decided_by(const char *verdict, const char *counter, const struct line *line,
			  const char *finding)
{
	return decided(verdict, text_jsonf("The slope of %s, %.3f to %.3f per interrupt, %s.",
					   counter, line->low, line->high, finding));
}

static json_t *decide(const struct line *instructions, const struct line *conditional)
{
	if (instructions->points < MIN_POINTS)
		return decided("INCONCLUSIVE",
			       text_jsonf("A verdict needs %d points, and instructions has %zu.",
					  MIN_POINTS, instructions->points));
	if (instructions->span < MIN_SPAN)
		return decided("INCONCLUSIVE",
			       text_jsonf("The interrupt counts span only %g; a verdict needs %d.",
					  instructions->span, MIN_SPAN));
	if (lies_clear_of(instructions, 0) && lies_clear_of(instructions, 1))
		return decided_by("UNEXPLAINED", "instructions", instructions,
				  "is more than 0.1 from both 0 and 1");
	if (lies_clear_of(conditional, 0))
		return decided_by("UNEXPLAINED", "cond_branches", conditional,
				  "is more than 0.1 from 0, though no interrupt or return is one");
	if (lies_at(instructions, 1) && !conditional->points)
		return decided_by("ONE_PER_INTERRUPT", "instructions", instructions,
				  "lies within 0.1 of 1; cond_branches was not measured");
	if (lies_at(instructions, 1) && lies_at(conditional, 0))
		return decided_by(
			"ONE_PER_INTERRUPT", "instructions", instructions,
			"lies within 0.1 of 1, and that of cond_branches within 0.1 of 0");
	if (lies_at(instructions, 0))
		return decided_by("NO_EFFECT", "instructions", instructions,
				  "lies within 0.1 of 0");
	return decided_by("INCONCLUSIVE", "instructions", instructions,
			  lies_at(instructions, 1)
				  ? "lies within 0.1 of 1, but cond_branches is not shown to be 0"
				  : "does not lie wholly within 0.1 of 0 or of 1");
}

json_t *control_fit(const json_t *points)
{
	struct line instructions = fit_line(points, "instructions");
	struct line conditional = fit_line(points, "cond_branches");
	json_t *fit = decide(&instructions, &conditional);
	json_t *slopes = object_under(fit, "slopes");

	for (const char *const *counter = control_counters; *counter; counter++) {
		struct line line = fit_line(points, *counter);

		if (!isnan(line.slope))
			json_object_set_new(slopes, *counter,
					    json_pack("{sf sf sf}", "slope", line.slope, "low",
						      line.low, "high", line.high));
	}
	return fit;
}

void control_extremes(const json_t *points, size_t extremes[2])
{
	struct line line = fit_line(points, "instructions");
	double largest[2] = { 0, 0 };
	const json_t *point;
	size_t i;

	extremes[0] = extremes[1] = 0;
	json_array_foreach(points, i, point) {
		double across = number_at(point, "irqs") - line.mean_irqs;
		double up = number_at(point, "excess.instructions") - line.mean_excess;
		double distance[2] = { fabs(across), fabs(up - line.slope * across) };

		for (int by = 0; by < 2 && !isnan(up); by++) {
			if (distance[by] > largest[by]) {
				largest[by] = distance[by];
				extremes[by] = i;
			}
		}
	}
}
