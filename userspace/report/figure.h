/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_FIGURE_H
#define KCOST_REPORT_FIGURE_H

/*
 * A number as people read it. Use it within one statement, as in
 * table_cell(table, TONE_PLAIN, figure_time(ns).text). NaN gives FIGURE_ABSENT, never 0.
 */
struct figure {
	char text[48];
};

#define FIGURE_ABSENT "n/a"

struct figure figure_count(double count);      /* 1,234,567 or 12.5 or 0.00123 */
struct figure figure_brief(double count);      /* 1.23M */
struct figure figure_time(double ns);	       /* 1.23 ms */
struct figure figure_bytes(double bytes);      /* 312 B or 1.50 MiB */
struct figure figure_percent(double fraction); /* 0.012 gives 1.2% */
struct figure figure_spread(double fraction);  /* ±1.2% */

struct figure figure_join(struct figure first, const char *between, const char *second);

/* By a column's unit: "ns", "bytes", or any other for a count. */
struct figure figure_in(const char *unit, double value);

#endif
