// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>

#include "base/document.h"
#include "receipt/derive.h"
#include "receipt/faults.h"
#include "receipt/statistics.h"

/* The slopes between all pairs of points with different n. Their median is Theil and Sen's. */
static struct sample pair_slopes(const json_t *points, const char *key)
{
	size_t size = json_array_size(points), count = 0;
	g_autofree double *slopes = g_new(double, (size * size) / 2 + 1);

	for (size_t i = 0; i < size; i++) {
		for (size_t j = 0; j < i; j++) {
			const json_t *a = json_array_get(points, i), *b = json_array_get(points, j);
			double slope = (number_at(a, key) - number_at(b, key)) /
				       (number_at(a, "n") - number_at(b, "n"));

			if (isfinite(slope))
				slopes[count++] = slope;
		}
	}
	if (!count)
		return (struct sample){ .median = NAN, .min = NAN, .max = NAN };
	return sample_of(slopes, count);
}

static json_t *image_json(const json_t *builds)
{
	double code = NAN;
	json_t *build;
	size_t i;

	json_array_foreach(builds, i, build)
		code = fmax(code, number_at(build, "text_rodata_bytes"));
	if (isnan(code))
		return NULL;
	return json_pack("{sIso}", "text_rodata_bytes", (json_int_t)code, "bytes_per_context",
			 real_or_null(pair_slopes(builds, "data_bss_bytes").median));
}

static json_t *points_from(const struct ledger *ledger, const struct ledger_row *row, int least_n)
{
	json_t *points = json_array();

	for (size_t i = 0; i < row->footprint->len; i++) {
		json_t *point = json_array_get(value_at(ledger->raw, "footprint"),
					       g_array_index(row->footprint, size_t, i));

		if (integer_at(point, "n") >= least_n)
			json_array_append(points, point);
	}
	return points;
}

static double median_peak(const json_t *points)
{
	g_autofree double *peaks = g_new(double, json_array_size(points));
	json_t *point;
	size_t i;

	json_array_foreach(points, i, point)
		peaks[i] = number_at(point, "vmhwm_bytes");
	return sample_of(peaks, json_array_size(points)).median;
}

/* The method fits from n = 8 up. A campaign with too few such sizes gets what it has. */
static json_t *process_json(const struct ledger *ledger, const struct ledger_row *row)
{
	if (!row->footprint->len)
		return NULL;

	json_auto_t *all = points_from(ledger, row, 0), *large = points_from(ledger, row, 8);
	const json_t *points = pair_slopes(large, "vmhwm_bytes").count ? large : all;
	struct sample slopes = pair_slopes(points, "vmhwm_bytes");

	return json_pack("{sfsosososb}", "vmhwm_bytes", median_peak(points), "slope",
			 real_or_null(slopes.median), "min", real_or_null(slopes.min), "max",
			 real_or_null(slopes.max), "resolved", slopes.min > 0 || slopes.max < 0);
}

void derive_footprint(const struct ledger *ledger, json_t *derived)
{
	json_t *footprint = array_under(derived, "footprint");

	LEDGER_EACH(row, ledger->rows, ledger->row_count) {
		if (row_is_out(row->json))
			continue;

		json_t *image = image_json(value_at(row->json, "builds"));
		json_t *process = process_json(ledger, row);

		if (image || process)
			json_array_append_new(footprint,
					      json_pack("{sssO?so*so*}", "row", row->name,
							"record_bytes",
							value_at(row->declared, "record_bytes"),
							"image", image, "process", process));
	}
}

/* One point left out could resolve a slope that straddles zero. */
void check_footprint(const struct ledger *ledger, const struct ledger_cell *cell,
		     struct faults *faults)
{
	json_int_t due = MIN(FOOTPRINT_REPEATS, integer_at(ledger_pass(ledger, 0), "repeats"));
	const GArray *places = cell->row->footprint;
	json_int_t count = 0;

	for (size_t i = 0; i < places->len; i++)
		count += cell->n == integer_at(json_array_get(value_at(ledger->raw, "footprint"),
							      g_array_index(places, size_t, i)),
					       "n");
	if (text_is(cell->row->declared, "driver", "lines") && count != due)
		fault(faults, "raw.footprint: %s at n = %lld has %lld points, not %lld",
		      cell->row->name, cell->n, count, due);
}
