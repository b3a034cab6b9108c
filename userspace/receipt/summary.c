// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "lib/scope.h"
#include "receipt/derive.h"
#include "receipt/series.h"

static const struct ratio {
	const char *name, *numerator, *denominator;
} ratios[] = {
	{ "ipc", "instructions", "cycles" },
	{ "branch_miss_rate", "branch_misses", "branches" },
	{ "l1d_miss_rate", "l1d_miss", "l1d_access" },
	{ "cpus_used", "cpu_ns", "wall_ns" },
};

static double median_of(const struct ledger *ledger, const struct ledger_cell *cell,
			const char *name)
{
	const struct ledger_column *column = ledger_column(ledger, name);
	struct sample sample = column ? series_sample(cell, column, false) : (struct sample){ 0 };

	return sample.count ? sample.median : NAN;
}

static void add_ratios(const struct ledger *ledger, const struct ledger_cell *cell, json_t *derived)
{
	LEDGER_EACH(ratio, ratios, KCOST_COUNT(ratios)) {
		double value = median_of(ledger, cell, ratio->numerator) /
			       median_of(ledger, cell, ratio->denominator);

		/* A region is one thread, and its two clocks are read at different edges. */
		if (ledger_is(ledger, "regions") && !strcmp(ratio->name, "cpus_used"))
			continue;
		if (isfinite(value))
			json_array_append_new(array_under(derived, "ratios"),
					      json_pack("{sOsssf}", "row",
							json_object_get(cell->row->json, "name"),
							"name", ratio->name, "value", value));
	}
}

static json_t *summary_json(const struct ledger_cell *cell, const char *counter,
			    const struct sample *sample)
{
	return json_pack("{sOsssIsfsfsIsIso}", "row", json_object_get(cell->row->json, "name"),
			 "counter", counter, "runs", (json_int_t)sample->count, "median",
			 sample->median, "mean", sample->mean, "min", (json_int_t)sample->min,
			 "max", (json_int_t)sample->max, "rsd",
			 real_or_null(sample->count > 1 ? sample->rsd : NAN));
}

void derive_summary(const struct ledger *ledger, json_t *derived)
{
	json_t *summary = array_under(derived, "summary");

	LEDGER_EACH(cell, ledger->cells, ledger->cell_count) {
		LEDGER_COLUMNS(column, ledger) {
			struct sample sample = series_sample(cell, column, false);

			if (sample.count)
				json_array_append_new(summary,
						      summary_json(cell, column->name, &sample));
		}
		add_ratios(ledger, cell, derived);
	}
}
