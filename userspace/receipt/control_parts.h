/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the files behind receipt/control.h share. */
#ifndef KCOST_RECEIPT_CONTROL_PARTS_H
#define KCOST_RECEIPT_CONTROL_PARTS_H

#include <glib.h>
#include <jansson.h>

#include "receipt/ledger.h"

#define CONTROL_MIN_RUNS_PER_RATE 3
#define CONTROL_MIN_SIDE_SAMPLES 100

/* What gets fitted: the medians of each rate of a live control, or each imported run. */
json_t *control_points(const json_t *control);

/* For each counter, what changed between its points with the fewest and the most interrupts. */
json_t *control_literal(const json_t *points);

/* {verdict, why, slopes} for a set of points. */
json_t *control_fit(const json_t *points);

/* The points of instructions that weigh most on its line: by leverage, and by residual. */
void control_extremes(const json_t *points, size_t extremes[2]);

/* Sets side, side_why and side_samples in an analysis that has its verdict. */
void control_side(const json_t *control, json_t *analysis);

/* Sets confounders and remarks in an analysis that is otherwise whole. */
void control_remark(const json_t *control, json_t *analysis);

/* True if raw.control counted the user domain, live, in raw's host and boot. */
bool control_is_of_this_boot(const json_t *raw);

#endif
