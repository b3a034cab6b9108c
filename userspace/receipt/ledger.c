// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/ledger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/document.h"
#include "lib/error.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Each of these would otherwise let a small file ask for a very large answer. */
enum {
	MOST_FIGURES = 300000,
	MOST_FOOTPRINT_POINTS = 200
};

static guint cell_hash(const void *pointer)
{
	const struct ledger_cell *cell = pointer;

	return cell->row->index * 1000003 + cell->n + (cell->n >> 32);
}

static gboolean same_cell(const void *first, const void *second)
{
	const struct ledger_cell *a = first, *b = second;

	return a->row == b->row && a->n == b->n;
}

static int by_place(const void *first, const void *second)
{
	const struct ledger_run *a = *(void *const *)first, *b = *(void *const *)second;

	return ORDER(a->pass, b->pass) ?: ORDER(a->repeat, b->repeat) ?: ORDER(a->scale, b->scale);
}

static int index_rows(struct ledger *ledger)
{
	const json_t *rows = json_object_get(ledger->raw, "rows");
	json_t *json;
	size_t i;

	ledger->rows = g_new0(struct ledger_row, json_array_size(rows));
	json_array_foreach(rows, i, json) {
		struct ledger_row *row = &ledger->rows[ledger->row_count++];

		*row = (struct ledger_row){
			.name = text_at(json, "name"),
			.json = json,
			.index = i,
			.cells = g_ptr_array_new(),
			.runs = g_ptr_array_new(),
			.gates = g_array_new(FALSE, FALSE, sizeof(size_t)),
			.footprint = g_array_new(FALSE, FALSE, sizeof(size_t)),
		};
		if (!g_hash_table_insert(ledger->rows_by_name, (char *)row->name, row))
			return kcost_fail(KCOST_BAD_INPUT, "raw.rows[%zu]: a second row named %s",
					  i, row->name);
	}
	json_array_foreach(json_object_get(ledger->campaign, "rows"), i, json) {
		struct ledger_row *row = ledger_row(ledger, text_at(json, "name"));

		if (row)
			row->declared = json;
	}
	return 0;
}

static int index_cells(struct ledger *ledger)
{
	const json_t *cells = json_object_get(ledger->raw, "cells");
	json_t *json;
	size_t i;

	if (json_array_size(cells) * ledger->columns->len > MOST_FIGURES)
		return kcost_fail(KCOST_BAD_INPUT, "raw.cells: cells times columns is over %d",
				  MOST_FIGURES);
	ledger->cells = g_new0(struct ledger_cell, json_array_size(cells));
	json_array_foreach(cells, i, json) {
		struct ledger_cell *cell = &ledger->cells[ledger->cell_count++];

		*cell = (struct ledger_cell){
			.row = ledger_row(ledger, text_at(json, "row")),
			.index = i,
			.n = integer_at(json, "n"),
			.iters = integer_at(json, "iters"),
			.units = integer_at(json, "units"),
			.runs = g_ptr_array_new(),
		};
		if (!cell->row)
			return kcost_fail(KCOST_BAD_INPUT, "raw.cells[%zu]: raw.rows lacks its row",
					  i);
		if (ledger->scaled && !cell->units)
			return kcost_fail(KCOST_BAD_INPUT, "raw.cells[%zu]: it has no units", i);
		if (!g_hash_table_add(ledger->cells_by_place, cell))
			return kcost_fail(KCOST_BAD_INPUT, "raw.cells[%zu]: it is there twice", i);
		g_ptr_array_add(cell->row->cells, cell);
	}
	return 0;
}

static void index_runs(struct ledger *ledger)
{
	const json_t *runs = json_object_get(ledger->raw, "runs");
	json_t *json;
	size_t i;

	ledger->run_count = json_array_size(runs);
	ledger->runs = g_new0(struct ledger_run, ledger->run_count);
	json_array_foreach(runs, i, json) {
		struct ledger_run *run = &ledger->runs[i];

		*run = (struct ledger_run){
			.json = json,
			.readings = json_object_get(json, "readings"),
			.index = i,
			.cell = ledger_cell(ledger, text_at(json, "row"), integer_at(json, "n")),
			.pass = integer_at(json, "pass"),
			.repeat = integer_at(json, "repeat"),
			.scale = integer_at(json, "scale"),
		};
		if (run->cell) {
			g_ptr_array_add(run->cell->runs, run);
			g_ptr_array_add(run->cell->row->runs, run);
		}
	}
	LEDGER_EACH(cell, ledger->cells, ledger->cell_count)
		g_ptr_array_sort(cell->runs, by_place);
}

static int index_evidence(struct ledger *ledger)
{
	struct ledger_row *row;
	json_t *json;
	size_t i;

	json_array_foreach(json_object_get(ledger->raw, "gates"), i, json) {
		row = ledger_row(ledger, text_at(json, "row"));
		if (!row)
			return kcost_fail(KCOST_BAD_INPUT, "raw.gates[%zu]: raw.rows lacks its row",
					  i);
		g_array_append_val(row->gates, i);
	}
	json_array_foreach(json_object_get(ledger->raw, "footprint"), i, json) {
		row = ledger_row(ledger, text_at(json, "row"));
		if (!row || row->footprint->len == MOST_FOOTPRINT_POINTS)
			return kcost_fail(
				KCOST_BAD_INPUT,
				"raw.footprint[%zu]: its row is unknown or has over %d points", i,
				MOST_FOOTPRINT_POINTS);
		g_array_append_val(row->footprint, i);
	}
	return 0;
}

static void index_columns(struct ledger *ledger)
{
	const json_t *columns = json_object_get(ledger->raw, "columns");
	g_autofree const char **names = sorted_keys(columns);

	for (const char **name = names; *name; name++) {
		const json_t *json = json_object_get(columns, *name);

		ledger_add_column(ledger, (struct ledger_column){
						  *name, json, integer_at(json, "pass"), *name });
	}
}

int ledger_open(const json_t *raw, struct ledger **result)
{
	g_autoptr(Ledger) ledger = g_new0(struct ledger, 1);

	ledger->raw = raw;
	ledger->campaign = value_at(raw, "campaign.file");
	ledger->scaled = json_array_size(value_at(raw, "schedule.scales")) > 1;
	ledger->columns = g_array_new(FALSE, FALSE, sizeof(struct ledger_column));
	ledger->rows_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	ledger->cells_by_place = g_hash_table_new(cell_hash, same_cell);
	index_columns(ledger);
	KCOST_TRY(index_rows(ledger));
	KCOST_TRY(index_cells(ledger));
	KCOST_TRY(index_evidence(ledger));
	index_runs(ledger);
	*result = g_steal_pointer(&ledger);
	return 0;
}

void ledger_close(struct ledger *ledger)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count) {
		g_ptr_array_unref(row->cells);
		g_ptr_array_unref(row->runs);
		g_array_unref(row->gates);
		g_array_unref(row->footprint);
	}
	LEDGER_EACH(cell, ledger->cells, ledger->cell_count)
		g_ptr_array_unref(cell->runs);
	g_hash_table_unref(ledger->rows_by_name);
	g_hash_table_unref(ledger->cells_by_place);
	g_array_unref(ledger->columns);
	g_free(ledger->rows);
	g_free(ledger->cells);
	g_free(ledger->runs);
	g_free(ledger);
}

struct ledger_row *ledger_row(const struct ledger *ledger, const char *name)
{
	return g_hash_table_lookup(ledger->rows_by_name, name);
}

struct ledger_cell *ledger_cell(const struct ledger *ledger, const char *row, json_int_t n)
{
	struct ledger_cell wanted = { .row = ledger_row(ledger, row), .n = n };

	return wanted.row ? g_hash_table_lookup(ledger->cells_by_place, &wanted) : NULL;
}

const struct ledger_column *ledger_column(const struct ledger *ledger, const char *name)
{
	LEDGER_COLUMNS(column, ledger)
		if (!strcmp(column->name, name))
			return column;
	return NULL;
}

void ledger_add_column(struct ledger *ledger, struct ledger_column column)
{
	g_array_append_val(ledger->columns, column);
}

bool ledger_is(const struct ledger *ledger, const char *kind)
{
	return text_is(ledger->raw, "kind", kind);
}

const json_t *ledger_pass(const struct ledger *ledger, json_int_t pass)
{
	return json_array_get(value_at(ledger->raw, "schedule.passes"), pass);
}

double run_reading(const struct ledger_run *run, const char *name)
{
	const json_t *reading = json_object_get(run->readings, name);

	return json_is_integer(reading) ? (double)json_integer_value(reading) : NAN;
}

double run_windows(const struct ledger_run *run)
{
	return fmax(1, number_at(run->json, "windows"));
}

double run_value(const struct ledger_run *run, const struct ledger_column *column)
{
	return run_reading(run, column->reads) -
	       (column->less ? run_reading(run, column->less) : 0);
}

bool row_is_out(const json_t *row)
{
	return value_at(row, "skipped") || value_at(row, "error");
}
