// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>

#include "base/document.h"
#include "receipt/control.h"
#include "report/control.h"

struct extent {
	double min_irqs, max_irqs, mean_irqs, mean_excess;
};

static double excess_of(const json_t *point, const char *counter)
{
	return number_at(json_object_get(point, "excess"), counter);
}

static struct extent extent_of(const json_t *points, const char *counter)
{
	struct extent extent = { NAN, NAN, 0, 0 };
	const json_t *point;
	size_t i, count = 0;

	json_array_foreach(points, i, point) {
		double irqs = number_at(point, "irqs"), excess = excess_of(point, counter);

		if (isnan(excess))
			continue;
		extent.min_irqs = fmin(extent.min_irqs, irqs);
		extent.max_irqs = fmax(extent.max_irqs, irqs);
		count++;
		extent.mean_irqs += (irqs - extent.mean_irqs) / count;
		extent.mean_excess += (excess - extent.mean_excess) / count;
	}
	return extent;
}

static void add_points(struct plot *plot, const json_t *points, const char *counter, double zero)
{
	const char *series = NULL;
	const json_t *point;
	int colour = 0;
	size_t i;

	json_array_foreach(points, i, point) {
		const char *kind = text_at(point, "kind") ? text_at(point, "kind") : "imported";

		if (isnan(excess_of(point, counter)))
			continue;
		if (g_strcmp0(kind, series))
			plot_series(plot, SERIES_POINTS, ++colour,
				    strcmp(kind, "none") ? kind : "no injection");
		series = kind;
		plot_point(plot, number_at(point, "irqs"), excess_of(point, counter) - zero);
	}
}

static void add_line(struct plot *plot, enum series_style style, const char *name,
		     const struct extent *extent, double slope)
{
	plot_series(plot, style, 0, name);
	plot_point(plot, extent->min_irqs, 0);
	plot_point(plot, extent->max_irqs, slope * (extent->max_irqs - extent->min_irqs));
}

/* A constant excess would flatten every line, so the fit's value at the left edge is taken off. */
static void add_plot(struct page *page, const json_t *points, const char *counter, double slope)
{
	struct extent extent = extent_of(points, counter);
	/* A least-squares line passes through the mean of its points. */
	double zero = extent.mean_excess - slope * (extent.mean_irqs - extent.min_irqs);
	g_autofree char *y_label = g_strdup_printf("excess count, less %.0f", zero);
	g_autofree char *fitted = g_strdup_printf("fitted, slope %.3f", slope);
	struct plot *plot = page_plot(page, counter, "interrupts", y_label);

	add_points(plot, points, counter, zero);
	add_line(plot, SERIES_DASHED, "slope 0", &extent, 0);
	add_line(plot, SERIES_DASHED, "slope 1", &extent, 1);
	add_line(plot, SERIES_LINE, fitted, &extent, slope);
}

void report_control_plots(struct page *page, const json_t *analysis)
{
	const json_t *slopes = json_object_get(analysis, "slopes");

	for (const char *const *counter = control_counters; *counter; counter++) {
		double slope = number_at(json_object_get(slopes, *counter), "slope");

		if (!isnan(slope))
			add_plot(page, json_object_get(analysis, "points"), *counter, slope);
	}
}
