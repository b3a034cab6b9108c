/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_PAGE_MODEL_H
#define KCOST_REPORT_PAGE_MODEL_H

/* A page as its writers see it. Its strings are valid UTF-8 with no control characters. */

#include "report/page.h"

enum block_kind {
	BLOCK_NONE,
	BLOCK_TITLE,
	BLOCK_HEADING,
	BLOCK_FOLD,
	BLOCK_PARAGRAPH,
	BLOCK_ITEM,
	BLOCK_FACT,
	BLOCK_TABLE,
	BLOCK_PLOT
};

struct block {
	enum block_kind kind;
	enum tone tone;
	const char *text;  /* the caption of a table or plot */
	const char *label; /* of a fact; the mark of a table or plot */
	struct table *table;
	struct plot *plot;
};

struct page {
	GArray *blocks;
	GStringChunk *strings;
	const char *mark;
};

struct table_column {
	enum column_style style;
	const char *group, *header;
	bool used;
};

struct table_cell {
	enum tone tone;
	const char *text;
	const char *band; /* on the first cell of a row */
};

struct table {
	struct page *page;
	GArray *columns, *cells;
	const char *group, *band; /* for the next column, and the next row */
};

struct plot_point {
	double x, y, low, high;
};

struct plot_series {
	enum series_style style;
	int colour;
	const char *name;
	GArray *points;
};

struct plot_tick {
	double x;
	const char *label;
};

struct plot {
	struct page *page;
	const char *x_label, *y_label;
	GArray *series, *ticks;
	bool has_points, logarithmic;
};

/* The blocks worth writing, ending in one of BLOCK_NONE. Free the array with g_free(). */
struct block *page_blocks(const struct page *page, bool for_html);

/* The indexes of the columns that hold something. */
GArray *table_used_columns(const struct table *table);
const struct table_column *table_column_at(const struct table *table, guint column);
guint table_rows(const struct table *table);
struct table_cell table_cell_at(const struct table *table, guint row, guint column);
/* How many of the columns, from the first given, stand under the same group header. */
guint table_group_span(const struct table *table, const GArray *columns, guint first);

/*
 * Runs gnuplot once, and queues an SVG element for each plot up to the first that it cannot draw.
 * It fails if there is none. Free each with g_free(). An element's ids start with its plot's
 * number.
 */
int plots_as_svg(const struct plot *const *plots, guint count, guint first_number, GQueue *svgs);
const char *plot_colour(const struct plot_series *series);

void page_as_text(const struct page *page, bool colour, GString *out);
void page_as_markdown(const struct page *page, GString *out);
void page_as_html(const struct page *page, GString *out);

#endif
