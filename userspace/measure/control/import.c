// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Controls that were not run by this process. */
#include <glib.h>

#include "base/document.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "measure/control/control.h"
#include "receipt/control.h"
#include "receipt/ledger.h"
#include "receipt/receipt.h"

#define MAX_FILE_BYTES (8 << 20)
#define MAX_POINTS 10000

static const struct shape point_keys[] = {
	{ "irqs", SHAPE_INTEGER },
	{ "count", SHAPE_INTEGER },
	{ 0 },
};
static const struct shape point_shape = { .type = SHAPE_OBJECT, .inner = point_keys };

static const struct shape series_keys[] = {
	{ "counter", SHAPE_TEXT, .choices = control_counters },
	{ "expected", SHAPE_INTEGER, .optional = true },
	{ "points", SHAPE_ARRAY, &point_shape, .min = 1, .max = MAX_POINTS },
	{ 0 },
};
static const struct shape series_shape = { .type = SHAPE_OBJECT, .inner = series_keys };

static const struct shape file_keys[] = {
	{ "source", SHAPE_TEXT, .optional = true },
	{ "cpu", SHAPE_TEXT, .optional = true },
	{ "series", SHAPE_ARRAY, &series_shape, .min = 1 },
	{ 0 },
};
static const struct shape file_shape = { .type = SHAPE_OBJECT, .inner = file_keys };

static int add_series(json_t *control, const json_t *series, const char *path)
{
	const char *counter = text_at(series, "counter");
	json_t *counters = object_under(control, "counters");
	const json_t *point;
	size_t i;

	if (json_object_get(counters, counter))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s has two series of %s; put their points in one if they are of "
				  "the same program and CPU",
				  path, counter);
	json_object_set_new(counters, counter,
			    json_pack("{sO*}", "expected", json_object_get(series, "expected")));
	json_array_foreach(json_object_get(series, "points"), i, point)
		json_array_append_new(array_under(control, "runs"),
				      json_pack("{sI s{sI}}", "irqs", integer_at(point, "irqs"),
						"counts", counter, integer_at(point, "count")));
	return 0;
}

int control_import(const char *path, json_t *raw)
{
	json_auto_t *file = NULL;
	const json_t *series;
	size_t i;

	KCOST_TRY(document_load(path, MAX_FILE_BYTES, &file));
	if (value_at(file, "raw.kind"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s is a receipt, not a file of observations; `kcost report` "
				  "prints it",
				  path);
	KCOST_TRY(shape_check(file, &file_shape, path));

	json_auto_t *control =
		json_pack("{ss ss* ss?}", "origin", "imported", "source", text_at(file, "source"),
			  "cpu_model", text_at(file, "cpu"));

	json_array_foreach(json_object_get(file, "series"), i, series)
		KCOST_TRY(add_series(control, series, path));
	json_object_set(raw, "control", control);
	return 0;
}

static const char *why_unfit(const json_t *theirs, const json_t *raw)
{
	json_auto_t *ours = json_pack("{sO* sO*}", "host", json_object_get(raw, "host"), "control",
				      json_object_get(theirs, "control"));

	if (!json_object_get(theirs, "control"))
		return "holds no control";
	if (json_object_get(theirs, "interrupted"))
		return "was cut short";
	if (text_is(theirs, "control.origin", "imported"))
		return "holds imported observations, which are no control of this host";
	if (text_is(theirs, "control.domain", "both"))
		return "counted the kernel domain too";
	if (!control_is_of_this_host(ours))
		return "holds a control of another host or another boot";
	return NULL;
}

int control_take(const char *receipt_path, json_t *raw)
{
	json_auto_t *receipt = NULL;

	KCOST_TRY(receipt_load(receipt_path, &receipt));

	const json_t *theirs = json_object_get(receipt, "raw");
	const char *unfit = why_unfit(theirs, raw);

	if (unfit)
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s %s; make a receipt here with `kcost control -o FILE`",
				  receipt_path, unfit);
	KCOST_TRY(receipt_check_figures(receipt, receipt_path));

	json_t *control = json_object_get(theirs, "control");
	g_autofree char *sha256 = document_sha256(theirs);

	if (!json_object_get(control, "taken_from"))
		json_object_set_new(control, "taken_from",
				    json_pack("{ss ss}", "started", text_at(theirs, "started"),
					      "sha256", sha256));
	json_object_set(raw, "control", control);
	return 0;
}
