// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/figure.h"

#include <glib.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static struct figure printed(const char *format, ...)
{
	struct figure figure;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(figure.text, sizeof(figure.text), format, arguments);
	va_end(arguments);
	return figure;
}

/* Three digits or more, so that nothing but 0 prints as 0. */
static struct figure three_digits(double value)
{
	double size = fabs(value);

	if (size == 0)
		return printed("0");
	if (size < 1e-6 || size >= 1e18)
		return printed("%.2e", value);
	return printed("%.*f", MAX(0, 2 - (int)floor(log10(size * 1.0005))), value);
}

static struct figure with_commas(struct figure plain)
{
	g_autoptr(GString) text = g_string_new(plain.text);
	int first = plain.text[0] == '-';

	for (int at = (int)strcspn(plain.text, ".") - 3; at > first; at -= 3)
		g_string_insert_c(text, at, ',');
	return printed("%s", text->str);
}

static struct figure scaled(double value, double step, const char *const *suffixes)
{
	if (!isfinite(value))
		return printed(FIGURE_ABSENT);
	if (fabs(value) < 1000 && value == rint(value))
		return printed("%d%s", (int)value, *suffixes);
	for (; fabs(value) >= 999.5 && suffixes[1]; suffixes++)
		value /= step;
	return printed("%s%s", with_commas(three_digits(value)).text, *suffixes);
}

struct figure figure_count(double count)
{
	if (!isfinite(count))
		return printed(FIGURE_ABSENT);
	if (count == rint(count) && count != 0 && fabs(count) < 1e18)
		return with_commas(printed("%.0f", count));
	if (fabs(count) >= 10 && fabs(count) < 1000)
		return printed("%.1f", count);
	return with_commas(three_digits(count));
}

struct figure figure_brief(double count)
{
	if (fabs(count) < 1e5)
		return figure_count(count);
	return scaled(count, 1000, (const char *const[]){ "", "k", "M", "G", "T", "P", NULL });
}

struct figure figure_time(double ns)
{
	return scaled(ns, 1000, (const char *const[]){ " ns", " us", " ms", " s", NULL });
}

struct figure figure_bytes(double bytes)
{
	return scaled(bytes, 1024, (const char *const[]){ " B", " KiB", " MiB", " GiB", NULL });
}

struct figure figure_percent(double fraction)
{
	double percent = 100 * fraction;

	if (!isfinite(percent))
		return printed(FIGURE_ABSENT);
	if (percent == 0)
		return printed("0%%");
	if (fabs(percent) < 0.095)
		return printed("%.1g%%", percent);
	return printed("%.*f%%", fabs(percent) < 9.95, percent);
}

struct figure figure_spread(double fraction)
{
	if (!isfinite(fraction))
		return printed(FIGURE_ABSENT);
	/* Rounded up, since only equal readings have no spread. */
	return printed("±%s", figure_percent(fraction > 0 ? MAX(fraction, 1e-4) : 0).text);
}

struct figure figure_join(struct figure first, const char *between, const char *second)
{
	return printed("%s%s%s", first.text, between, second);
}

struct figure figure_in(const char *unit, double value)
{
	if (!g_strcmp0(unit, "ns"))
		return figure_time(value);
	return g_strcmp0(unit, "bytes") ? figure_count(value) : figure_bytes(value);
}
