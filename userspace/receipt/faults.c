// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/faults.h"

#include <math.h>

#include "base/text.h"

enum {
	MOST_KEPT = 20
};

void faults_clear(struct faults *faults)
{
	json_decref(faults->first);
	*faults = (struct faults){ 0 };
}

void fault(struct faults *faults, const char *format, ...)
{
	if (++faults->count > MOST_KEPT)
		return;
	g_autofree char *message = TEXT_FORMATTED(format);
	faults->first = faults->first ?: json_array();
	json_array_append_new(faults->first, text_json(message));
}

static bool same_scalar(const json_t *stored, const json_t *recomputed)
{
	double a = json_number_value(stored), b = json_number_value(recomputed);

	if (!json_is_number(stored) || !json_is_number(recomputed))
		return json_equal(stored, recomputed);
	/* The absolute term is for a fitted 0, which another CPU may round differently. */
	return json_is_integer(recomputed) ? a == b : fabs(a - b) <= 1e-9 * fabs(b) + 1e-12;
}

static char *describe(const json_t *value)
{
	if (!value)
		return g_strdup("nothing");
	if (json_is_array(value))
		return g_strdup_printf("a list of %zu", json_array_size(value));
	if (json_is_object(value))
		return g_strdup("an object");

	char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
	char *text = g_strdup_printf("%.200s", dump);

	free(dump);
	return text;
}

static void walk(GString *path, const json_t *stored, const json_t *recomputed,
		 struct faults *faults)
{
	size_t length = path->len, i;
	const char *key;
	json_t *value;

	if (json_is_object(stored) && json_is_object(recomputed)) {
		json_object_foreach((json_t *)recomputed, key, value) {
			g_string_append(g_string_append_c(g_string_truncate(path, length), '.'),
					key);
			walk(path, json_object_get(stored, key), value, faults);
		}
		g_string_truncate(path, length);
		json_object_foreach((json_t *)stored, key, value)
			if (!json_object_get(recomputed, key))
				fault(faults, "%s.%s: does not follow from raw", path->str, key);
	} else if (json_is_array(stored) && json_is_array(recomputed) &&
		   json_array_size(stored) == json_array_size(recomputed)) {
		json_array_foreach(recomputed, i, value) {
			g_string_append_printf(g_string_truncate(path, length), "[%zu]", i);
			walk(path, json_array_get(stored, i), value, faults);
		}
	} else if (!same_scalar(stored, recomputed)) {
		g_autofree char *found = describe(stored), *due = describe(recomputed);

		fault(faults, "%s: holds %s, but raw gives %s", path->str, found, due);
	}
}

void check_same(const char *path, const json_t *stored, const json_t *recomputed,
		struct faults *faults)
{
	g_autoptr(GString) place = g_string_new(path);

	walk(place, stored, recomputed, faults);
}
