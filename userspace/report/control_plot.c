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

static struct extent add_points(struct plot *plot, const json_t *points, const char *counter)
{
	struct extent extent = { NAN, NAN, 0, 0 };
	const char *series = NULL;
	const json_t *point;
	size_t i, count = 0;
	int colour = 0;

	json_array_foreach(points, i, point) {
		const char *kind = text_at(point, "kind") ? text_at(point, "kind") : "imported";
		double irqs = number_at(point, "irqs"), excess = excess_of(point, counter);

		if (isnan(excess))
			continue;
		if (g_strcmp0(kind, series))
			plot_series(plot, SERIES_POINTS, ++colour,
				    strcmp(kind, "none") ? kind : "no injection");
		series = kind;
		plot_point(plot, irqs, excess);
		extent.min_irqs = fmin(extent.min_irqs, irqs);
		extent.max_irqs = fmax(extent.max_irqs, irqs);
		count++;
		extent.mean_irqs += (irqs - extent.mean_irqs) / count;
		extent.mean_excess += (excess - extent.mean_excess) / count;
	}
	return extent;
}

static void add_line(struct plot *plot, enum series_style style, const char *name,
		     const struct extent *extent, double start, double slope)
{
	plot_series(plot, style, 0, name);
	plot_point(plot, extent->min_irqs, start);
	plot_point(plot, extent->max_irqs, start + slope * (extent->max_irqs - extent->min_irqs));
}

void report_control_plots(struct page *page, const json_t *analysis)
{
	for (const char *const *counter = control_counters; *counter; counter++) {
		double slope = number_at(
			json_object_get(json_object_get(analysis, "slopes"), *counter), "slope");

		if (isnan(slope))
			continue;

		struct plot *plot = page_plot(page, *counter, "interrupts", "excess count");
		struct extent extent =
			add_points(plot, json_object_get(analysis, "points"), *counter);
		/* A least-squares line passes through the mean of its points. */
		double start = extent.mean_excess - slope * (extent.mean_irqs - extent.min_irqs);
		g_autofree char *fitted = g_strdup_printf("fitted, slope %.3f", slope);

		add_line(plot, SERIES_DASHED, "slope 0", &extent, start, 0);
		add_line(plot, SERIES_DASHED, "slope 1", &extent, start, 1);
		add_line(plot, SERIES_LINE, fitted, &extent, start, slope);
	}
}
