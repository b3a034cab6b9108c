/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_PAGE_H
#define KCOST_REPORT_PAGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "report/report.h"

/*
 * A page is built once and written as text, Markdown or HTML. Every string is plain text, whoever
 * wrote it: the writers escape, wrap and align. The page owns its tables and plots.
 */
struct page;
struct table;
struct plot;

enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_QUIET,
	TONE_GOOD,
	TONE_WARNING,
	TONE_BAD
};

struct page *page_new(void);
void page_free(struct page *page);
typedef struct page page_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(page_t, page_free)

/* Text is coloured on a terminal only, and not under NO_COLOR. REPORT_CSV is no page. */
int page_write(const struct page *page, FILE *out, enum report_format format);

void page_title(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_heading(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_paragraph(struct page *page, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Consecutive items make one list, and consecutive facts one aligned list of labels and values. */
void page_item(struct page *page, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_fact(struct page *page, const char *label, enum tone tone, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* HTML hides what follows, up to the next heading or fold, behind this line. */
void page_fold(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Every later table and plot bears this mark, such as "SMOKE". NULL for none. */
void page_mark(struct page *page, const char *mark);

enum column_style {
	COLUMN_KEY,    /* repeated where a table is too wide for text and is cut into parts */
	COLUMN_TEXT,   /* left-aligned */
	COLUMN_NUMBER, /* right-aligned */
	COLUMN_PROSE,  /* wrapped to the room that is left */
};

/*
 * Declare the columns, then give the cells in reading order: a row ends when it is full. A table
 * with no cells is left out, and so is a column whose cells are all "". The caption may be "".
 */
struct table *page_table(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A header that spans the columns declared after it. NULL for none. */
void table_group(struct table *table, const char *header);
void table_column(struct table *table, enum column_style style, const char *header);
void table_cell(struct table *table, enum tone tone, const char *text);
void table_cellf(struct table *table, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A line across the table, which names the rows that follow. */
void table_band(struct table *table, const char *text);
/* Fills the rest of a begun row with empty cells. */
void table_end_row(struct table *table);

/* Whether a table so far has this cell, so that a legend explains only what is there. */
bool page_has_cell(const struct page *page, const char *text);

enum series_style {
	SERIES_POINTS,
	SERIES_JOINED, /* points with a line through them */
	SERIES_LINE,
	SERIES_DASHED, /* a grey line for reference */
};

/* Only HTML shows plots, consecutive ones side by side. A plot with no points is left out. */
struct plot *page_plot(struct page *page, const char *title, const char *x_label,
		       const char *y_label);
/* Names the place x on the axis, in place of numbers. */
void plot_tick(struct plot *plot, double x, const char *label);
/* For values above 0 only. */
void plot_logarithmic(struct plot *plot);
/* Later points belong to this series. Series of one colour, counted from 0, look alike. */
void plot_series(struct plot *plot, enum series_style style, int colour, const char *name);
/* A NaN leaves a gap. */
void plot_point(struct plot *plot, double x, double y);
void plot_point_range(struct plot *plot, double x, double y, double low, double high);

#endif
