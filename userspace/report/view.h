/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_VIEW_H
#define KCOST_REPORT_VIEW_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "report/figure.h"
#include "report/report.h"

#define BELOW_RESOLUTION "< res."

/* Columns are shown in families, in this order. */
enum family {
	FAMILY_BOTH,
	FAMILY_USER,
	FAMILY_SIMULATED,
	FAMILY_KERNEL,
	FAMILY_PROCESS,
	FAMILY_ROW
};

struct view_column {
	const char *name, *domain, *unit, *source;
	const char *why; /* NULL unless it is absent */
	const json_t *entry;
	enum family family;
	bool once; /* it has one repeat, so no spread */
};

/* A receipt, indexed for the sections of a report. */
struct view {
	const json_t *receipt, *raw, *derived;
	const char *kind;
	bool full, campaign, simulated, emulated;
	bool wide;		     /* the format has room for counts with all their digits */
	bool imported;		     /* a control receipt of observations made elsewhere */
	struct view_column *columns; /* in the order shown, ending in one with no name */
	GHashTable *entries;
	json_t *runs, *breakdowns; /* arrays, by the name of their row */
};

void view_open(struct view *view, const json_t *receipt, enum report_format format, bool full);
void view_close(struct view *view);

/* NULL unless the receipt has readings of it. */
const struct view_column *view_measured(const struct view *view, const char *name);

/* From derived.cells, derived.summary or derived.ratios; NULL if there is none. */
const json_t *view_cell(const struct view *view, const char *row, json_int_t n,
			const char *counter);
const json_t *view_summary(const struct view *view, const char *row, const char *counter);
const json_t *view_ratio(const struct view *view, const char *row, const char *name);

/* A row's entries of raw.runs, or NULL. */
const json_t *view_runs(const struct view *view, const char *row);

/* What was measured. Free it with g_free(). */
char *view_subject(const struct view *view);

/* The domain label that stands over a family's figures. */
const char *view_heading(const struct view *view, enum family family);

/* Such as "5 repeats". */
struct figure view_repeats(const struct view *view);

/* "transition" or "iteration". */
const char *view_unit_of_work(const struct view *view);

/* The reason and its remedy, or NULL for a column that was measured. Free it with g_free(). */
char *why_absent(const struct view_column *column);

/* rusage gives 0 for a time that is shorter than it can see. */
bool is_below_resolution(const struct view_column *column, double value);

/* A reading, or a median of readings. Unless exact, a large count is shortened. */
struct figure reading_figure(const struct view_column *column, double value, bool exact);

/* The least and the most that the runs have at a path; NaN if none has it. */
struct extremes {
	double least, most;
};
struct extremes extremes_of(const json_t *runs, const char *path);
struct figure extremes_figure(struct extremes extremes);

/* The text at a path, or "unknown". */
const char *shown_at(const json_t *object, const char *path);

/* Appends an item to a list with commas. */
void list_add(GString *list, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
