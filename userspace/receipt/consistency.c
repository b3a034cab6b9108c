// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "receipt/control.h"
#include "receipt/faults.h"
#include "receipt/linearity.h"
#include "receipt/profile.h"

static bool is_scheduled(const struct ledger *ledger, const struct ledger_run *run)
{
	return run->cell && run->repeat < integer_at(ledger_pass(ledger, run->pass), "repeats") &&
	       (run->scale == 1 || (ledger->scaled && run->scale != 3));
}

static json_int_t runs_due(const struct ledger *ledger)
{
	json_int_t due = 0;
	json_t *pass;
	size_t i;

	json_array_foreach(value_at(ledger->raw, "schedule.passes"), i, pass)
		due += integer_at(pass, "repeats") * (ledger->scaled ? SCALES : 1);
	return due;
}

static void check_cell(const struct ledger *ledger, const struct ledger_cell *cell, json_int_t due,
		       struct faults *faults)
{
	const struct ledger_run *last = NULL;
	/* A region has a run for each thread that entered it, so their numbers differ. */
	bool excused = row_is_out(cell->row->json) || value_at(ledger->raw, "interrupted") ||
		       (ledger_is(ledger, "regions") && cell->runs->len);

	LEDGER_RUNS(run, cell->runs) {
		if (last && last->pass == run->pass && last->repeat == run->repeat &&
		    last->scale == run->scale)
			fault(faults,
			      "raw.runs[%zu]: has the same place in the schedule as run %zu",
			      run->index, last->index);
		last = run;
	}
	if (cell->runs->len < due && !excused)
		fault(faults, "raw.cells[%zu]: %s at n = %lld has %u of its %lld runs", cell->index,
		      cell->row->name, cell->n, cell->runs->len, due);
	if (ledger->campaign && !excused)
		check_footprint(ledger, cell, faults);
	if (ledger->campaign && 2.0 * cell->n * cell->iters != cell->units)
		fault(faults, "raw.cells[%zu].units: is not 2 x n x iters", cell->index);
	if (ledger_is(ledger, "marginal") && cell->iters != cell->units)
		fault(faults, "raw.cells[%zu].units: is not iters", cell->index);
}

static void check_times(const struct ledger *ledger, const struct ledger_run *run,
			struct faults *faults)
{
	json_int_t begin = integer_at(run->json, "begin_ns");

	if (integer_at(run->json, "end_ns") < begin)
		fault(faults, "raw.runs[%zu].end_ns: it ends before it begins", run->index);
	if (ledger->scaled && !value_at(run->json, "windows") &&
	    fabs(run_reading(run, "wall_ns") - (double)(integer_at(run->json, "end_ns") - begin)) >
		    0)
		fault(faults, "raw.runs[%zu].readings.wall_ns: is not end_ns less begin_ns",
		      run->index);
	/* Regions nest, and run on many threads. */
	if (run->index && !ledger_is(ledger, "regions") &&
	    begin < integer_at(run[-1].json, "end_ns"))
		fault(faults, "raw.runs[%zu].begin_ns: it begins before the run before it ends",
		      run->index);
}

static void check_groups(const struct ledger_run *run, struct faults *faults)
{
	json_t *group, *name;
	size_t i, j;

	json_array_foreach(json_object_get(run->json, "groups"), i, group) {
		json_int_t running = integer_at(group, "running_ns");

		if (running && running == integer_at(group, "enabled_ns"))
			continue;
		json_array_foreach(json_object_get(group, "columns"), j, name) {
			double reading = run_reading(run, json_string_value(name));
			/* A subject that never ran was never enabled, and counted nothing. */
			bool idle = reading == 0 && !running && !integer_at(group, "enabled_ns");

			if (!isnan(reading) && !idle)
				fault(faults,
				      "raw.runs[%zu].groups[%zu]: %s has a reading, though its "
				      "counter did not run for exactly as long as it was "
				      "enabled",
				      run->index, i, json_string_value(name));
		}
	}
}

static void check_readings(const struct ledger *ledger, const struct ledger_run *run,
			   struct faults *faults)
{
	const json_t *columns = json_object_get(ledger->raw, "columns");
	const json_t *dropped = json_object_get(run->json, "dropped");
	bool simulated = true_at(ledger_pass(ledger, run->pass), "simulated");
	const char *name;
	json_t *reading;

	json_object_foreach((json_t *)run->readings, name, reading) {
		const json_t *column = json_object_get(columns, name);
		const char *problem = NULL;

		if (!column)
			problem = "raw.columns lacks it";
		else if (json_is_null(reading))
			continue;
		else if (json_object_get(dropped, name))
			problem = "it has a value, though it was dropped";
		else if (simulated != text_is(column, "source", "cachegrind"))
			problem = "simulated and measured readings share a run";
		if (problem)
			fault(faults, "raw.runs[%zu].readings.%s: %s", run->index, name, problem);
	}
}

static void check_run(const struct ledger *ledger, const struct ledger_run *run,
		      struct faults *faults)
{
	if (!is_scheduled(ledger, run))
		fault(faults, "raw.runs[%zu]: the schedule has no such run", run->index);
	else if (ledger->scaled && integer_at(run->json, "iters") != run->cell->iters * run->scale)
		fault(faults, "raw.runs[%zu].iters: is not its cell's iters x scale", run->index);
	else if (ledger->scaled && integer_at(run->json, "exit") &&
		 !value_at(run->cell->row->json, "error"))
		fault(faults, "raw.runs[%zu].exit: it failed, yet its row has no error",
		      run->index);
	check_times(ledger, run, faults);
	check_groups(run, faults);
	check_readings(ledger, run, faults);
}

/* The same work gives the same digest, in every repeat and every row. */
static void check_digests(const struct ledger *ledger, struct faults *faults)
{
	g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	LEDGER_EACH(run, ledger->runs, ledger->run_count) {
		const char *digest = text_at(run->json, "digest");
		const char *expected = text_at(run->json, "expected_digest");

		if (!digest || !run->cell || value_at(run->cell->row->json, "error"))
			continue;

		g_autofree char *work =
			g_strdup_printf("%lld %lld", run->cell->n, integer_at(run->json, "iters"));
		const struct ledger_run *other = g_hash_table_lookup(first, work);

		if (expected && strcmp(digest, expected) != 0)
			fault(faults,
			      "raw.runs[%zu].digest: is not the one that the vector file lists",
			      run->index);
		else if (!other)
			g_hash_table_insert(first, g_steal_pointer(&work), run);
		else if (!text_is(other->json, "digest", digest))
			fault(faults,
			      "raw.runs[%zu].digest: differs from run %zu, which did the same work",
			      run->index, other->index);
	}
}

bool gives_digests(const struct ledger_row *row)
{
	LEDGER_RUNS(run, row->runs)
		if (text_at(run->json, "digest") || text_at(run->json, "expected_digest"))
			return true;
	return text_is(row->declared, "driver", "lines");
}

/* Only an image may have none, and then in no run: a wrong digest cannot just be left out. */
static void check_digests_present(const struct ledger_row *row, struct faults *faults)
{
	if (!gives_digests(row))
		return;
	LEDGER_RUNS(run, row->runs)
		if (!text_at(run->json, "digest"))
			fault(faults, "raw.runs[%zu].digest: is missing, though its row gives them",
			      run->index);
}

static void check_columns(const struct ledger *ledger, struct faults *faults)
{
	LEDGER_COLUMNS(column, ledger) {
		if (value_at(column->json, "why") || column->less)
			continue;
		if (text_is(column->json, "source", "cachegrind") &&
		    !text_is(ledger->raw, "counters", "simulated"))
			fault(faults, "raw.counters: says measured, but %s is simulated",
			      column->name);
	}
}

void check_consistency(const struct ledger *ledger, struct faults *faults)
{
	json_int_t due = runs_due(ledger);

	check_columns(ledger, faults);
	LEDGER_EACH(cell, ledger->cells, ledger->cell_count)
		check_cell(ledger, cell, due, faults);
	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		check_run(ledger, run, faults);
	check_digests(ledger, faults);
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		check_digests_present(row, faults);
	check_control(ledger->raw, faults);
	check_profile(ledger, faults);
	check_sentinels(ledger, faults);
}

/* Two sources open and close a moment apart, so a few events at each edge fall to one alone. */
bool witness_disagrees(const struct ledger_run *run, const struct ledger_column *column)
{
	const json_t *witness =
		json_object_get(json_object_get(run->json, "witness"), column->name);

	if (!json_is_integer(witness) || !text_is(column->json, "unit", "count") ||
	    integer_at(run->json, "lost"))
		return false;

	double reading = run_reading(run, column->name);
	double windows = run_windows(run);

	return fabs(reading - json_number_value(witness)) > 4 * windows + 0.01 * reading;
}

void check_witnesses(const struct ledger *ledger, struct faults *faults)
{
	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		LEDGER_COLUMNS(column, ledger)
			if (witness_disagrees(run, column))
				fault(faults,
				      "raw.runs[%zu].witness.%s: disagrees with the reading",
				      run->index, column->name);
}

void check_membership(const struct ledger *ledger, struct faults *faults)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		if (!row->declared)
			fault(faults, "raw.rows[%zu]: %s is not a row of the campaign %s",
			      row->index, row->name, text_at(ledger->campaign, "name"));
}
