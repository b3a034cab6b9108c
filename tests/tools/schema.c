// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Prints docs/receipt.schema.json from the shapes that the reader itself checks. */
#include <stdio.h>

#include "base/document.h"
#include "receipt/format.h"
#include "receipt/shorthand.h"

#define FIGURE SHAPE_NUMBER, .nullable = true

/* clang-format off */
static const struct shape cell = { NULL, KEYS(
	{ "row", SHAPE_TEXT },
	{ "n", SHAPE_INTEGER },
	{ "counter", SHAPE_TEXT },
	{ "verdict", SHAPE_TEXT,
		CHOICES("NOT_MEASURED", "FLAT", "NONLINEAR", "UNRESOLVED", "LINEAR") },
	{ "why", SHAPE_TEXT, MAYBE },
	{ "points", SHAPE_ARRAY, EACH(KEYS(
		{ "median", SHAPE_NUMBER },
		{ "min", SHAPE_NUMBER },
		{ "max", SHAPE_NUMBER })), MAYBE, .min = 3, .max = 3 },
	{ "marginal", SHAPE_NUMBER, MAYBE },
	{ "rsd", SHAPE_NUMBER, MAYBE },
	{ "fixed", SHAPE_NUMBER, MAYBE },
	{ "within_noise", SHAPE_BOOLEAN, MAYBE },
	{ "range", KEYS({ "low", SHAPE_NUMBER }, { "high", SHAPE_NUMBER }), MAYBE }) };

static const struct shape derived = { NULL, KEYS(
	{ "standing", SHAPE_TEXT, CHOICES("ADMITTED", "SMOKE") },
	{ "reasons", TEXTS },
	{ "notes", SHAPE_ARRAY, EACH(KEYS(
		{ "code", SHAPE_TEXT },
		{ "row", SHAPE_TEXT, MAYBE },
		{ "text", SHAPE_TEXT })) },
	{ "columns", SHAPE_MAP, MAYBE },
	{ "cells", SHAPE_ARRAY, &cell, MAYBE },
	{ "ranking", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "counter", SHAPE_TEXT },
		{ "rank", SHAPE_INTEGER, .min = 1 },
		{ "ratio", SHAPE_NUMBER },
		{ "distinct", SHAPE_BOOLEAN })), MAYBE },
	{ "summary", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "counter", SHAPE_TEXT },
		{ "runs", SHAPE_INTEGER, .min = 1 },
		{ "median", SHAPE_NUMBER },
		{ "mean", SHAPE_NUMBER },
		{ "min", SHAPE_NUMBER },
		{ "max", SHAPE_NUMBER },
		{ "rsd", FIGURE })), MAYBE },
	{ "ratios", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "name", SHAPE_TEXT },
		{ "value", SHAPE_NUMBER })), MAYBE },
	{ "breakdown", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "kind", SHAPE_TEXT, CHOICES("syscalls", "irqs") },
		{ "name", SHAPE_TEXT },
		{ "count", SHAPE_NUMBER },
		{ "ns", SHAPE_NUMBER })), MAYBE },
	{ "footprint", SHAPE_ARRAY, EACH(KEYS(
		{ "row", SHAPE_TEXT },
		{ "record_bytes", SHAPE_INTEGER, .nullable = true },
		{ "image", KEYS(
			{ "text_rodata_bytes", SHAPE_INTEGER },
			{ "bytes_per_context", FIGURE }), MAYBE },
		{ "process", KEYS(
			{ "vmhwm_bytes", SHAPE_NUMBER },
			{ "slope", FIGURE },
			{ "min", FIGURE },
			{ "max", FIGURE },
			{ "resolved", SHAPE_BOOLEAN }), MAYBE })), MAYBE },
	{ "sentinels", KEYS(
		{ "drift", FIGURE },
		{ "competing", FIGURE },
		{ "throttles", FIGURE }), MAYBE },
	{ "census", KEYS(
		{ "witnesses", SHAPE_INTEGER },
		{ "held", SHAPE_INTEGER },
		{ "uncovered", SHAPE_ARRAY,
			EACH(KEYS({ "row", SHAPE_TEXT }, { "n", SHAPE_INTEGER })) }), MAYBE },
	{ "control", KEYS(
		{ "verdict", SHAPE_TEXT, CHOICES("NOT_MEASURABLE", "INCONCLUSIVE", "UNEXPLAINED",
						 "ONE_PER_INTERRUPT", "NO_EFFECT") },
		{ "side", SHAPE_TEXT, CHOICES("RETURN", "ENTRY", "UNDETERMINED") },
		{ "slopes", SHAPE_MAP,
			EACH(KEYS({ "slope", FIGURE }, { "low", FIGURE }, { "high", FIGURE })) }),
		MAYBE },
	{ "fkc6", KEYS(
		{ "position", SHAPE_TEXT, CHOICES("control", "citation", "unexplained") },
		{ "sentence", SHAPE_TEXT }), MAYBE }) };
/* clang-format on */

static const struct {
	const char *name, *least, *most;
} types[] = {
	[SHAPE_TEXT] = { "string", "minLength", "maxLength" },
	[SHAPE_INTEGER] = { "integer", "minimum", "maximum" },
	[SHAPE_NUMBER] = { "number" },
	[SHAPE_BOOLEAN] = { "boolean" },
	[SHAPE_ARRAY] = { "array", "minItems", "maxItems" },
	[SHAPE_MAP] = { "object", "minProperties", "maxProperties" },
	[SHAPE_OBJECT] = { "object" },
};

static json_t *schema_of(const struct shape *shape);

static void add_keys(json_t *schema, const struct shape *shape)
{
	for (const struct shape *key = shape->inner; key->key; key++) {
		json_object_set_new(object_under(schema, "properties"), key->key, schema_of(key));
		if (!key->optional)
			json_array_append_new(array_under(schema, "required"),
					      json_string(key->key));
	}
	if (!shape->open)
		json_object_set_new(schema, "additionalProperties", json_false());
}

static void add_limits(json_t *schema, const struct shape *shape)
{
	bool integer = shape->type == SHAPE_INTEGER;

	if (shape->min || integer)
		json_object_set_new(schema, types[shape->type].least, json_integer(shape->min));
	if (shape->max || integer)
		json_object_set_new(schema, types[shape->type].most,
				    json_integer(shape->max ?: LARGEST_INTEGER));
	for (const char *const *choice = shape->choices; choice && *choice; choice++)
		json_array_append_new(array_under(schema, "enum"), json_string(*choice));
	if (shape->choices && shape->nullable)
		json_array_append_new(value_at(schema, "enum"), json_null());
}

static json_t *schema_of(const struct shape *shape)
{
	const char *type = types[shape->type].name;

	if (!type)
		return json_object();

	json_t *schema = shape->nullable ? json_pack("{s[ss]}", "type", type, "null")
					 : json_pack("{ss}", "type", type);

	add_limits(schema, shape);
	if (shape->inner && shape->type == SHAPE_OBJECT)
		add_keys(schema, shape);
	else if (shape->inner)
		json_object_set_new(schema,
				    shape->type == SHAPE_MAP ? "additionalProperties" : "items",
				    schema_of(shape->inner));
	return schema;
}

int main(void)
{
	json_auto_t *schema =
		json_pack("{ssssss}", "$schema", "https://json-schema.org/draft/2020-12/schema",
			  "title", "kcost receipt", "description",
			  "Made by `make schema`. receipt-format.md explains the keys.");

	json_object_update_new(schema, schema_of(&receipt_shape));
	for (const struct raw_part *part = raw_parts; part->key; part++)
		json_object_set_new(value_at(schema, "properties.raw.properties"), part->key,
				    schema_of(part->shape));
	json_object_set_new(value_at(schema, "properties"), "derived", schema_of(&derived));
	json_object_update_new(value_at(schema, "properties.derived.properties.cells.items"),
			       json_pack("{s{s{s{ss}}}s{s[s]}s{s{s[s]}}}", "if", "properties",
					 "verdict", "const", "LINEAR", "then", "required",
					 "marginal", "else", "not", "required", "marginal"));
	return json_dumpf(schema, stdout, JSON_INDENT(1)) || puts("") < 0;
}
