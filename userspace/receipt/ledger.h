/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_LEDGER_H
#define KCOST_RECEIPT_LEDGER_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* An index of `raw`, so that no step has to search it. It borrows everything from `raw`. */

struct ledger_run {
	const json_t *json, *readings;
	size_t index;		  /* in raw.runs */
	struct ledger_cell *cell; /* NULL if raw.cells lacks it */
	json_int_t pass, repeat, scale;
};

struct ledger_cell {
	struct ledger_row *row;
	size_t index;
	json_int_t n, iters, units;
	GPtrArray *runs; /* by pass, repeat and scale */
};

struct ledger_row {
	const char *name;
	const json_t *json;
	const json_t *declared; /* its entry in the campaign file, or NULL */
	size_t index;
	GPtrArray *cells, *runs;
	GArray *gates, *footprint; /* of size_t: places in raw.gates and raw.footprint */
};

struct ledger_column {
	const char *name;
	const json_t *json;
	json_int_t pass;
	const char *reads, *less; /* its value is this reading, less that one if not NULL */
};

struct ledger {
	const json_t *raw;
	const json_t *campaign; /* the campaign file, or NULL */
	bool scaled;		/* it has runs at K, 2K and 4K */
	struct ledger_row *rows;
	struct ledger_cell *cells;
	struct ledger_run *runs;
	size_t row_count, cell_count, run_count;
	GArray *columns; /* by name, whatever the order of the file's keys */
	GHashTable *rows_by_name, *cells_by_place;
};

/* Each declares its loop variable, whose name cannot be put in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LEDGER_EACH(item, array, count) \
	for (__typeof__((array)[0]) *item = (array); item && item < (array) + (count); item++)
#define LEDGER_COLUMNS(column, ledger) \
	LEDGER_EACH(column, (struct ledger_column *)(ledger)->columns->data, (ledger)->columns->len)
#define LEDGER_RUNS(run, list)                                                                     \
	for (const struct ledger_run *run, **at_ = (void *)(list)->pdata;                          \
	     at_ && at_ < (const struct ledger_run **)(list)->pdata + (list)->len && (run = *at_); \
	     at_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `raw` must have passed format_check(). A name or a cell that comes twice is refused. */
int ledger_open(const json_t *raw, struct ledger **ledger);
void ledger_close(struct ledger *ledger);
typedef struct ledger Ledger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_close)

struct ledger_row *ledger_row(const struct ledger *ledger, const char *name);
struct ledger_cell *ledger_cell(const struct ledger *ledger, const char *row, json_int_t n);
const struct ledger_column *ledger_column(const struct ledger *ledger, const char *name);
void ledger_add_column(struct ledger *ledger, struct ledger_column column);

bool ledger_is(const struct ledger *ledger, const char *kind);
const json_t *ledger_pass(const struct ledger *ledger, json_int_t pass);

/* NaN where it is absent or was dropped. */
double run_reading(const struct ledger_run *run, const char *name);
double run_value(const struct ledger_run *run, const struct ledger_column *column);

/* How many windows the run sums, and at least 1. */
double run_windows(const struct ledger_run *run);

/* True if this entry of raw.rows was skipped, or failed. */
bool row_is_out(const json_t *row);

#endif
