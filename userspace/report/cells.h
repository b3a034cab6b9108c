/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_CELLS_H
#define KCOST_REPORT_CELLS_H

/* How an entry of derived.cells is shown, in a campaign and for `marginal` alike. */

#include "report/page.h"
#include "report/view.h"

bool cell_is(const json_t *cell, const char *verdict);
enum tone cell_tone(const json_t *cell);

/* The verdict, with a star where noise may have caused it. */
const char *cell_verdict(const json_t *cell);

/* "12.3 ns ±1.2%" for a LINEAR cell, and "" for any other. */
struct figure cell_marginal(const struct view_column *column, const json_t *cell);

/* One of the three points: its "median", "min" or "max". */
double cell_point(const json_t *cell, size_t point, const char *key);

/* The columns of the three medians and their spread, and a cell's figures for them. */
void points_columns(struct table *table);
void points_cells(struct table *table, const struct view_column *column, const json_t *cell,
		  bool exact);

/* Every measured column of one entry of raw.cells, a line each. */
void cell_table(struct table *table, const struct view *view, const json_t *place);

/* Says what the words and signs mean in the tables so far. */
void cell_legend(struct page *page);

/* A plot of K, 2K and 4K, and one cell's series in it. */
struct plot *points_plot(struct page *page, const struct view *view, const char *title,
			 const struct view_column *column);
void points_series(struct plot *plot, int colour, const char *name, const json_t *cell);

/* An axis label such as "cpu_ns per transition". Free it with g_free(). */
char *axis_label(const struct view_column *column, const char *per);

#endif
