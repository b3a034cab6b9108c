// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * gnuplot runs `commands` found in strings, so its script holds numbers and fixed words only. Each
 * label goes in as @N@, and its text replaces that in the finished SVG.
 */
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "report/page/model.h"

/* Follows each finished plot in gnuplot's output. */
#define DRAWN "@drawn@"

enum {
	X_LABEL,
	Y_LABEL,
	FIRST_TICK
};

const char *plot_colour(const struct plot_series *series)
{
	/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
	static const char *const colours[] = { "#0072b2", "#56b4e9", "#009e73", "#e69f00",
					       "#d55e00", "#cc79a7", "#222222" };

	if (series->style == SERIES_DASHED)
		return "#8c959f";
	return colours[(unsigned)series->colour % KCOST_COUNT(colours)];
}

static const struct plot_series *series_at(const struct plot *plot, guint index)
{
	return &g_array_index(plot->series, struct plot_series, index);
}

struct extent {
	double left, right, bottom, top;
};

static bool is_gap(const struct plot *plot, const struct plot_point *point)
{
	return !isfinite(point->x) || !isfinite(point->y) || (plot->logarithmic && point->low <= 0);
}

/* Returns whether the series has a point. */
static bool put_data(GString *script, const struct plot *plot, guint index, struct extent *extent)
{
	const GArray *points = series_at(plot, index)->points;
	bool any = false;

	g_string_append_printf(script, "$series%u << END\n", index);
	for (guint i = 0; i < points->len; i++) {
		const struct plot_point *point = &g_array_index(points, struct plot_point, i);

		if (is_gap(plot, point)) {
			g_string_append_c(script, '\n');
			continue;
		}
		g_string_append_printf(script, "%.12g %.12g %.12g %.12g\n", point->x, point->y,
				       point->low, point->high);
		*extent = (struct extent){ fmin(extent->left, point->x),
					   fmax(extent->right, point->x),
					   fmin(extent->bottom, point->low),
					   fmax(extent->top, point->high) };
		any = true;
	}
	g_string_append(script, "END\n");
	return any;
}

static void put_curves(GString *curves, const struct plot_series *series, guint index)
{
	static const char *const styles[] = {
		[SERIES_POINTS] = "points pt 7 ps 0.55",
		[SERIES_JOINED] = "linespoints pt 7 ps 0.55 lw 1.5",
		[SERIES_LINE] = "lines lw 1.5",
		[SERIES_DASHED] = "lines lw 1.2 dt 2",
	};
	const char *colour = plot_colour(series);

	g_string_append_printf(curves, "%s$series%u using 1:2 with %s lc rgb '%s'",
			       curves->len ? ", " : "", index, styles[series->style], colour);
	if (series->style == SERIES_POINTS || series->style == SERIES_JOINED)
		g_string_append_printf(
			curves, ", $series%u using 1:3:(0):($4-$3) with vectors nohead lc rgb '%s'",
			index, colour);
}

static void put_x_axis(GString *script, const struct plot *plot, struct extent extent)
{
	for (guint i = 0; i < plot->ticks->len; i++) {
		double x = g_array_index(plot->ticks, struct plot_tick, i).x;

		g_string_append_printf(script, "set xtics %s('@%u@' %.12g)\n", i ? "add " : "",
				       FIRST_TICK + i, x);
		extent.left = fmin(extent.left, x);
		extent.right = fmax(extent.right, x);
	}

	double margin = extent.right > extent.left ? (extent.right - extent.left) / 16
						   : 1 + fabs(extent.left) / 16;

	g_string_append_printf(script, "set xrange [%.12g:%.12g]\n", extent.left - margin,
			       extent.right + margin);
}

static void put_logarithmic_axis(GString *script, double bottom, double top)
{
	g_string_append_printf(script, "set logscale y\nunset mytics\nset yrange [%.12g:%.12g]\n",
			       bottom, top);
	/* Over a few decades, the powers of ten alone are too few to read by. */
	for (int power = (int)floor(log10(bottom)); top < 1000 * bottom && pow(10, power) < top;
	     power++)
		g_string_append_printf(script, "set ytics add (2e%d, 5e%d)\n", power, power);
}

static void put_y_axis(GString *script, const struct plot *plot, struct extent extent)
{
	double bottom = fmin(extent.bottom, 0), top = fmax(extent.top, 0);
	double margin = top > bottom ? (top - bottom) / 20 : 1;

	if (plot->logarithmic)
		put_logarithmic_axis(script, extent.bottom / 1.5, extent.top * 1.5);
	else
		g_string_append_printf(script, "set yrange [%.12g:%.12g]\n",
				       top > bottom ? bottom - margin : -0.05, top + margin);
	/* SI prefixes shorten large numbers, but would print 0.5 as 500m. */
	if (fmax(top, -bottom) >= 1e4)
		g_string_append(script, "set format y '%.1s%c'\n");
}

static void put_script(GString *script, const struct plot *plot)
{
	g_autoptr(GString) curves = g_string_new(NULL);
	struct extent extent = { INFINITY, -INFINITY, INFINITY, -INFINITY };

	g_string_append(
		script,
		"reset\nset terminal svg size 400,280 dynamic noenhanced font 'sans-serif,12'\n"
		"unset key\nset border 3 lc rgb '#8c959f'\n"
		"set tics nomirror out scale 0.4,0.2 textcolor rgb '#57606a'\n"
		"set grid ytics lt 1 lc rgb '#e6e9ed'\n"
		"set lmargin 8\nset rmargin 1\nset tmargin 0.6\n");
	for (guint i = 0; i < plot->series->len; i++)
		if (put_data(script, plot, i, &extent))
			put_curves(curves, series_at(plot, i), i);
	put_x_axis(script, plot, extent);
	put_y_axis(script, plot, extent);
	g_string_append_printf(script,
			       "set xlabel '@%d@' offset 0,0.4 textcolor rgb '#57606a'\n"
			       "set label '@%d@' at screen 0.035, graph 0.5 center rotate "
			       "textcolor rgb '#57606a'\nplot %s\n",
			       X_LABEL, Y_LABEL, curves->str);
	g_string_append(script, "unset output\nset print '-'\nprint '" DRAWN "'\n");
}

static void read_from(void *fd)
{
	dup2(*(int *)fd, STDIN_FILENO);
}

/* gnuplot ends at the first plot that it cannot draw, so it has failed only if it drew none. */
static int run_gnuplot(const char *script, char **output)
{
	char *arguments[] = { "gnuplot", "--default-settings", NULL };
	KCOST_AUTO_FD int input = file_in_memory(script);
	g_autoptr(GError) error = NULL;
	g_autofree char *complaint = NULL;

	if (input < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot pass a script to gnuplot: %m");
	if (!g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, read_from, &input, output,
			  &complaint, NULL, &error))
		return kcost_fail(KCOST_UNAVAILABLE,
				  "gnuplot cannot be run (%s); install it (gnuplot-nox on Debian) "
				  "and write this report again",
				  error->message);
	if (!strstr(*output, DRAWN) || !g_utf8_validate(*output, -1, NULL))
		return kcost_fail(KCOST_SYSTEM, "gnuplot failed: %s", g_strstrip(complaint));
	return 0;
}

static gboolean put_label(const GMatchInfo *match, GString *svg, void *data)
{
	const struct plot *plot = data;
	g_autofree char *digits = g_match_info_fetch(match, 1);
	guint64 index = g_ascii_strtoull(digits, NULL, 10);
	const char *label = index == X_LABEL ? plot->x_label : plot->y_label;

	if (index >= FIRST_TICK && index - FIRST_TICK < plot->ticks->len)
		label = g_array_index(plot->ticks, struct plot_tick, index - FIRST_TICK).label;

	g_autofree char *escaped = g_markup_escape_text(label, -1);

	g_string_append(svg, escaped);
	return FALSE;
}

/* As bytes, or PCRE2 would check the whole text for UTF-8 again at each match. */
static void rewrite(char **text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
	g_autofree char *before = *text;

	*text = g_regex_replace(regex, before, -1, 0, replacement, 0, NULL);
}

static char *tidy(const char *output, const struct plot *plot, guint number)
{
	g_autofree char *drawn = g_strdup(output);
	g_autofree char *prefixed = g_strdup_printf("p%u-\\0", number);
	g_autoptr(GRegex) label = g_regex_new("@([0-9]+)@", G_REGEX_RAW, 0, NULL);

	/* The prologue, and what a browser would show as tooltips or never use. */
	rewrite(&drawn, "^.*?(?=<svg)|<(title|desc|filter|pattern)\\b.*?</\\1>|<g [^>]*>\\s*</g>",
		"");
	rewrite(&drawn, "gpPt|gpDot|gnuplot_", prefixed);
	rewrite(&drawn, "\\.0(?=[ kMGTP]?</t)", "");
	rewrite(&drawn, "\\s+", " ");
	return g_regex_replace_eval(label, drawn, -1, 0, 0, put_label, (void *)plot, NULL);
}

int plots_as_svg(const struct plot *const *plots, guint count, guint first_number, GQueue *svgs)
{
	g_autoptr(GString) script = g_string_new(NULL);
	g_autofree char *output = NULL;

	for (guint i = 0; i < count; i++)
		put_script(script, plots[i]);
	KCOST_TRY(run_gnuplot(script->str, &output));

	g_auto(GStrv) drawn = g_strsplit(output, DRAWN, (int)count + 1);

	for (guint i = 0; drawn[i + 1]; i++)
		g_queue_push_tail(svgs, tidy(drawn[i], plots[i], first_number + i));
	return 0;
}
