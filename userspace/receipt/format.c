// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/format.h"

#include "base/document.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "receipt/control.h"
#include "receipt/ledger.h"
#include "receipt/profile.h"
#include "receipt/shorthand.h"

#define READINGS SHAPE_MAP, EACH(SHAPE_INTEGER, .nullable = true), .max = 256
#define EDGES                           \
	{ "begin_ns", SHAPE_INTEGER },  \
	{                               \
		"end_ns", SHAPE_INTEGER \
	}
#define TALLIES SHAPE_MAP, EACH(KEYS({ "count", SHAPE_INTEGER }, { "ns", SHAPE_INTEGER }))

/* clang-format off */
static const struct shape column = { NULL, KEYS(
	{ "domain", SHAPE_TEXT, CHOICES("user", "kernel", "both") },
	{ "unit", SHAPE_TEXT, CHOICES("count", "ns", "bytes", "ticks") },
	{ "source", SHAPE_TEXT },
	{ "why", SHAPE_TEXT, MAYBE },
	{ "remedy", SHAPE_TEXT, MAYBE },
	{ "witness", SHAPE_TEXT, MAYBE },
	{ "pass", SHAPE_INTEGER, MAYBE }) };

static const struct shape row = { NULL, KEYS(
	{ "name", SHAPE_TEXT },
	{ "skipped", SHAPE_TEXT, MAYBE },
	{ "error", SHAPE_TEXT, MAYBE },
	{ "toolchain", KEYS(
		{ "version", SHAPE_TEXT, MAYBE_NULL },
		{ "expected", SHAPE_TEXT, MAYBE_NULL },
		{ "flags", SHAPE_TEXT, MAYBE_NULL }), MAYBE },
	{ "builds", SHAPE_ARRAY, EACH(KEYS(
		{ "n", SHAPE_INTEGER, MAYBE_NULL },
		{ "sha256", SHAPE_TEXT },
		{ "sha256_after", SHAPE_TEXT, MAYBE_NULL },
		{ "text_rodata_bytes", SHAPE_INTEGER, MAYBE },
		{ "data_bss_bytes", SHAPE_INTEGER, MAYBE })), MAYBE, .max = 64 }) };

static const struct shape cell = { NULL, KEYS(
	{ "row", SHAPE_TEXT },
	{ "n", SHAPE_INTEGER },
	{ "iters", SHAPE_INTEGER },
	{ "units", SHAPE_INTEGER }) };

static const struct shape run = { NULL, KEYS(
	{ "row", SHAPE_TEXT },
	{ "n", SHAPE_INTEGER },
	{ "pass", SHAPE_INTEGER },
	{ "repeat", SHAPE_INTEGER },
	{ "scale", SHAPE_INTEGER, .min = 1, .max = 4 },
	{ "iters", SHAPE_INTEGER },
	EDGES,
	{ "readings", READINGS },
	{ "witness", READINGS, MAYBE },
	{ "irq_kinds", READINGS, MAYBE },
	{ "dropped", SHAPE_MAP, EACH(SHAPE_TEXT), MAYBE },
	{ "groups", SHAPE_ARRAY, EACH(KEYS(
		{ "columns", TEXTS },
		{ "enabled_ns", SHAPE_INTEGER },
		{ "running_ns", SHAPE_INTEGER })), MAYBE },
	{ "breakdown", KEYS({ "syscalls", TALLIES, MAYBE }, { "irqs", TALLIES, MAYBE }), MAYBE },
	{ "lost", SHAPE_INTEGER, MAYBE },
	{ "flags", TEXTS, MAYBE },
	{ "windows", SHAPE_INTEGER, MAYBE },
	{ "exit", SHAPE_INTEGER, MAYBE },
	{ "digest", SHAPE_TEXT, MAYBE_NULL },
	{ "expected_digest", SHAPE_TEXT, MAYBE_NULL }) };

static const struct shape gate = { NULL, KEYS(
	{ "row", SHAPE_TEXT },
	{ "n", SHAPE_INTEGER, MAYBE_NULL },
	{ "mutant", SHAPE_TEXT, .nullable = true },
	EDGES,
	{ "passed", SHAPE_BOOLEAN },
	{ "ops", SHAPE_INTEGER },
	{ "rules", SHAPE_MAP, EACH(SHAPE_TEXT, CHOICES("held", "failed", "unchecked")), MAYBE },
	{ "failure", SHAPE_MAP, EACH(SHAPE_ANY, .nullable = true), MAYBE }) };

static const struct shape declared_row = { NULL, KEYS(
	{ "name", SHAPE_TEXT },
	{ "record_bytes", SHAPE_INTEGER, MAYBE_NULL },
	{ "toolchain", KEYS({ "expected", SHAPE_TEXT }) },
	{ "mutants", TEXTS, MAYBE, .max = 64 },
	{ "image", KEYS(
		{ "features", TEXTS, .max = 64 },
		{ "batteries", SHAPE_MAP, EACH(SHAPE_TEXT), MAYBE }), MAYBE }) };

static const struct shape campaign_keys[] = {
	{ "name", SHAPE_TEXT },
	{ "n", SHAPE_ARRAY, EACH(SHAPE_INTEGER, .min = 1), .min = 1, .max = 64 },
	{ "transitions", SHAPE_INTEGER },
	{ "repeats", SHAPE_INTEGER },
	{ "not_claimed", TEXTS },
	{ "rows", SHAPE_ARRAY, &declared_row, .min = 1, .max = 1000 },
	{ "subject", KEYS(
		{ "name", SHAPE_TEXT },
		{ "reviewed", KEYS(
			{ "commit", SHAPE_TEXT, MAYBE },
			{ "sha256", SHAPE_TEXT, MAYBE },
			{ "features", SHAPE_ARRAY, EACH(TEXTS, .max = 64), .max = 64 },
			{ "toolchain", SHAPE_TEXT }) }), MAYBE },
	{ "vendor_citation", SHAPE_MAP, EACH(SHAPE_TEXT), MAYBE },
	{ 0 }
};

static const struct shape raw_keys[] = {
	{ "kind", SHAPE_TEXT, CHOICES("stat", "marginal", "campaign", "control", "regions") },
	{ "tool", KEYS({ "version", SHAPE_TEXT }, { "method", SHAPE_INTEGER, .min = 1 }) },
	{ "started", SHAPE_TEXT },
	{ "counters", SHAPE_TEXT, CHOICES("measured", "simulated") },
	{ "host", SHAPE_MAP, EACH(SHAPE_ANY, .nullable = true) },
	{ "sources", SHAPE_MAP, EACH(SHAPE_ANY, .nullable = true), MAYBE },
	{ "columns", SHAPE_MAP, &column, MAYBE, .max = 256 },
	{ "schedule", KEYS(
		{ "scales", SHAPE_ARRAY, EACH(SHAPE_INTEGER) },
		{ "passes", SHAPE_ARRAY, EACH(KEYS(
			{ "repeats", SHAPE_INTEGER, .max = 1 << 30 },
			{ "simulated", SHAPE_BOOLEAN, MAYBE })), .max = 256 }), MAYBE },
	{ "rows", SHAPE_ARRAY, &row, MAYBE },
	{ "cells", SHAPE_ARRAY, &cell, MAYBE },
	{ "runs", SHAPE_ARRAY, &run, MAYBE },
	{ "own_windows", SHAPE_BOOLEAN, MAYBE },
	{ "interrupted", SHAPE_TEXT, MAYBE },
	{ "campaign", KEYS({ "file", SHAPE_OBJECT, campaign_keys, .open = true }), MAYBE },
	{ "gates", SHAPE_ARRAY, &gate, MAYBE },
	{ "census", KEYS(
		EDGES,
		{ "exit", SHAPE_INTEGER },
		{ "batteries", SHAPE_MAP, EACH(KEYS(
			{ "checks", SHAPE_INTEGER, .max = 1 << 30 },
			{ "held", SHAPE_INTEGER, .max = 1 << 30 })), MAYBE },
		{ "commit", SHAPE_TEXT, MAYBE_NULL },
		{ "dirty", SHAPE_BOOLEAN, MAYBE_NULL },
		{ "sources_sha256", SHAPE_TEXT, MAYBE_NULL }), MAYBE },
	{ "footprint", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "n", SHAPE_INTEGER },
		{ "vmhwm_bytes", SHAPE_INTEGER })), MAYBE },
	{ 0 }
};

const struct shape receipt_shape = { NULL, SHAPE_OBJECT, (const struct shape[]){
	{ "format", SHAPE_INTEGER, .min = 1 },
	{ "raw", SHAPE_OBJECT, raw_keys, .open = true },
	{ "derived", SHAPE_MAP, EACH(SHAPE_ANY, .nullable = true), MAYBE },
	{ "signature", SHAPE_TEXT, MAYBE, .max = 1 << 16 },
	{ 0 } } };
/* clang-format on */

const struct raw_part raw_parts[] = {
	{ "control", &control_shape },
	{ "profile", &profile_shape },
	{ "sentinels", &sentinels_shape },
	{ 0 },
};

/* Returns the integer that must replace the value, or NULL. jq writes 10^15 as a real. */
static json_t *as_integer(json_t *value)
{
	json_t *item, *integer;
	const char *key;
	size_t i;

	json_array_foreach(value, i, item)
		if ((integer = as_integer(item)))
			json_array_set_new(value, i, integer);
	json_object_foreach(value, key, item)
		if ((integer = as_integer(item)))
			json_object_set_new(value, key, integer);
	return is_whole_real(value) ? json_integer((json_int_t)json_real_value(value)) : NULL;
}

static int check_is_receipt(const json_t *receipt, const char *name)
{
	if (!json_object_get(receipt, "format") || !json_object_get(receipt, "raw"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s is not a receipt: it lacks \"format\" or \"raw\"; "
				  "kcost's -o option writes one",
				  name);
	return 0;
}

static int check_age(const json_t *receipt, const char *name, const char *path, int newest)
{
	if (number_at(receipt, path) > newest)
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s: %s is %g, and this kcost reads up to %d; use a newer kcost",
				  name, path, number_at(receipt, path), newest);
	return 0;
}

static int check_parts(const json_t *raw, const char *name)
{
	static const char *const scheduled[] = { "columns", "schedule", "rows", "cells", NULL };
	bool scaled = text_is(raw, "kind", "campaign") || text_is(raw, "kind", "marginal");
	json_auto_t *scales = scaled ? json_pack("[iii]", 1, 2, 4) : json_pack("[i]", 1);

	if (text_is(raw, "kind", "campaign") != !!value_at(raw, "campaign"))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"%s: raw.campaign belongs in every campaign's receipt, and no other", name);
	if (text_is(raw, "kind", "control"))
		return value_at(raw, "control")
			       ? 0
			       : kcost_fail(KCOST_BAD_INPUT, "%s: raw.control is missing", name);
	for (const char *const *key = scheduled; *key; key++)
		if (!value_at(raw, *key))
			return kcost_fail(KCOST_BAD_INPUT, "%s: raw.%s is missing", name, *key);
	if (!json_equal(scales, value_at(raw, "schedule.scales")))
		return kcost_fail(KCOST_BAD_INPUT, "%s: raw.schedule.scales must be %s", name,
				  scaled ? "[1, 2, 4]" : "[1]");
	return 0;
}

int format_check(json_t *receipt, const char *name)
{
	json_t *raw = json_object_get(receipt, "raw");

	KCOST_TRY(check_age(receipt, name, "format", KCOST_FORMAT));
	KCOST_TRY(check_age(receipt, name, "raw.tool.method", KCOST_METHOD));
	KCOST_TRY(check_is_receipt(receipt, name));
	json_decref(as_integer(raw));
	KCOST_TRY(shape_check(receipt, &receipt_shape, name));
	for (const struct raw_part *part = raw_parts; part->key; part++) {
		g_autofree char *place = g_strdup_printf("%s: raw.%s", name, part->key);

		if (value_at(raw, part->key))
			KCOST_TRY(shape_check(value_at(raw, part->key), part->shape, place));
	}
	return check_parts(raw, name);
}
