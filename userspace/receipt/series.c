// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/series.h"

#include <math.h>

#include "base/document.h"

static const char *why_absent(const struct ledger_run *run, const struct ledger_column *column)
{
	const json_t *dropped = json_object_get(run->json, "dropped");

	return json_string_value(json_object_get(dropped, column->reads)) ?: "a run has no reading";
}

static bool is_triple(struct ledger_run *const *runs, json_int_t pass)
{
	for (int k = 0; k < SCALES; k++)
		if (runs[k]->pass != pass || runs[k]->repeat != runs[0]->repeat ||
		    runs[k]->scale != 1 << k)
			return false;
	return true;
}

/* Returns why the repeats cannot be judged, or NULL. */
static const char *collect(const struct ledger_cell *cell, const struct ledger_column *column,
			   struct triple *repeats, size_t *count)
{
	struct ledger_run *const *runs = (void *)cell->runs->pdata;

	for (size_t i = 0; i + SCALES <= cell->runs->len; i++) {
		if (!is_triple(runs + i, column->pass))
			continue;
		for (int k = 0; k < SCALES; k++) {
			repeats[*count].at[k] = run_value(runs[i + k], column);
			if (isnan(repeats[*count].at[k]))
				return why_absent(runs[i + k], column);
		}
		++*count;
	}
	return NULL;
}

static bool lacks_runs(const struct ledger *ledger, const json_t *pass, size_t count)
{
	return !count || (!value_at(ledger->raw, "interrupted") &&
			  (json_int_t)count != integer_at(pass, "repeats"));
}

struct linearity series_judge(const struct ledger *ledger, const struct ledger_cell *cell,
			      const struct ledger_column *column)
{
	g_autofree struct triple *repeats = g_new(struct triple, cell->runs->len / SCALES + 1);
	const json_t *pass = ledger_pass(ledger, column->pass);
	const char *why = text_at(column->json, "why");
	size_t count = 0;

	if (value_at(cell->row->json, "skipped"))
		why = "the row was skipped";
	else if (value_at(cell->row->json, "error"))
		why = "the row failed";
	why = why ?: collect(cell, column, repeats, &count);
	if (!why && lacks_runs(ledger, pass, count))
		why = "runs are missing";
	if (why)
		return (struct linearity){ VERDICT_NOT_MEASURED, why };
	return linearity_judge(repeats, count, true_at(pass, "simulated"));
}

struct sample series_sample(const struct ledger_cell *cell, const struct ledger_column *column,
			    bool per_window)
{
	g_autofree double *values = g_new(double, cell->runs->len + 1);
	size_t count = 0;

	if (value_at(column->json, "why"))
		return (struct sample){ 0 };
	LEDGER_RUNS(run, cell->runs) {
		double value = run_value(run, column);

		if (per_window && value_at(run->json, "windows"))
			value /= number_at(run->json, "windows");
		if (run->pass == column->pass && isfinite(value))
			values[count++] = value;
	}
	return count ? sample_of(values, count) : (struct sample){ 0 };
}
