// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>

#include "base/document.h"
#include "base/shape.h"
#include "lib/error.h"
#include "measure/campaign/vectors.h"

#define VECTOR_FILE_MAX (4 << 20)
#define BENCHES_MAX 1024

enum {
	OP_NAME,
	OP_CONTEXT,
	OP_GEN_AT_ATTACH,
	OP_EXPECTED,
	OP_ITEMS = OP_EXPECTED + OUTCOME_FIELDS
};

const char *const outcome_names[OUTCOME_FIELDS] = {
	"code", "reason", "possession", "generation", "transitions", "digest",
};

static const struct shape anything = { .type = SHAPE_ANY, .nullable = true };
static const struct shape op_shape = { NULL, SHAPE_ARRAY, &anything, .min = OP_ITEMS,
				       .max = OP_ITEMS };
static const struct shape rule_shape = { .type = SHAPE_TEXT, .choices = rule_names };

static const struct shape vector_keys[] = {
	{ "name", SHAPE_TEXT, .min = 1, .max = 200 },
	{ "rules", SHAPE_ARRAY, &rule_shape, .max = RULES },
	{ "contexts", SHAPE_INTEGER, .min = 1, .max = CONTEXTS_MAX },
	{ "ops", SHAPE_ARRAY, &op_shape, .min = 1 },
	{ 0 },
};

static const struct shape bench_keys[] = {
	{ "n", SHAPE_INTEGER, .min = 1, .max = CONTEXTS_MAX },
	{ "iters", SHAPE_INTEGER, .min = 1 },
	{ "digest", SHAPE_TEXT, .min = 1, .max = DIGEST_MAX },
	{ 0 },
};

static const struct shape vector_shape = { NULL, SHAPE_OBJECT, vector_keys };
static const struct shape bench_shape = { NULL, SHAPE_OBJECT, bench_keys };

static const struct shape file_keys[] = {
	{ "format", SHAPE_INTEGER, .min = 1, .max = 1 },
	{ "vectors", SHAPE_ARRAY, &vector_shape, .min = 1, .max = 4096 },
	{ "bench", SHAPE_ARRAY, &bench_shape, .max = BENCHES_MAX },
	{ 0 },
};

static const struct shape file_shape = { NULL, SHAPE_OBJECT, file_keys };

/* A whole number that every JSON tool keeps exact; 2.0 counts. */
static bool is_count(const json_t *value)
{
	double number = json_number_value(value);

	return json_is_number(value) && number >= 0 && number <= LARGEST_INTEGER &&
	       number == (double)(uint64_t)number;
}

static uint64_t count_in(const json_t *entry, size_t item)
{
	return json_number_value(json_array_get(entry, item));
}

/* What belongs in this item of an op, or NULL if it is right. */
static const char *item_wanted(const json_t *entry, size_t item, uint64_t contexts)
{
	const json_t *value = json_array_get(entry, item);
	const char *text = json_string_value(value);

	if (item == OP_NAME)
		return !g_strcmp0(text, "attach") || !g_strcmp0(text, "detach")
			       ? NULL
			       : "\"attach\" or \"detach\"";
	if (item == OP_CONTEXT)
		return is_count(value) && count_in(entry, item) < contexts
			       ? NULL
			       : "a context, from 0 and below the vector's \"contexts\"";
	if (item >= OP_EXPECTED && json_is_null(value))
		return NULL;
	if (item == OP_EXPECTED + OUTCOME_DIGEST)
		return text && *text && strlen(text) <= DIGEST_MAX
			       ? NULL
			       : "a digest, as text of 1 to 128 bytes, or null";
	return is_count(value) ? NULL : "a whole number from 0 to 2^53 - 1";
}

static int check_ops(const json_t *vector, size_t place, const char *path)
{
	uint64_t contexts = integer_at(vector, "contexts");
	const json_t *ops = value_at(vector, "ops"), *entry;
	size_t i;

	json_array_foreach(ops, i, entry) {
		for (size_t item = 0; item < OP_ITEMS; item++) {
			const char *wanted = item_wanted(entry, item, contexts);

			if (wanted)
				return kcost_fail(KCOST_BAD_INPUT,
						  "%s: vectors[%zu].ops[%zu][%zu] must be %s", path,
						  place, i, item, wanted);
		}
	}
	return 0;
}

int vectors_load(const char *path, json_t **file)
{
	const json_t *item;
	size_t i;

	KCOST_TRY(document_load(path, VECTOR_FILE_MAX, file));
	KCOST_TRY(shape_check(*file, &file_shape, path));
	json_array_foreach(value_at(*file, "vectors"), i, item)
		KCOST_TRY(check_ops(item, i, path));
	json_array_foreach(value_at(*file, "bench"), i, item) {
		const char *first =
			vectors_digest(*file, integer_at(item, "n"), integer_at(item, "iters"));

		if (g_strcmp0(first, text_at(item, "digest")) != 0)
			return kcost_fail(
				KCOST_BAD_INPUT,
				"%s: bench[%zu] gives a second digest for its n and iters", path,
				i);
	}
	return 0;
}

void outcome_set_number(struct outcome *outcome, enum outcome_field field, uint64_t number)
{
	snprintf(outcome->fields[field], sizeof(outcome->fields[field]), "%" PRIu64, number);
}

void vectors_op(const json_t *entry, struct op *op, struct outcome *expected)
{
	*op = (struct op){
		.detach = !g_strcmp0(json_string_value(json_array_get(entry, OP_NAME)), "detach"),
		.context = count_in(entry, OP_CONTEXT),
		.gen_at_attach = count_in(entry, OP_GEN_AT_ATTACH),
	};
	for (enum outcome_field field = 0; field < OUTCOME_FIELDS; field++) {
		const json_t *value = json_array_get(entry, OP_EXPECTED + field);

		if (json_is_number(value))
			outcome_set_number(expected, field, count_in(entry, OP_EXPECTED + field));
		else
			g_strlcpy(expected->fields[field], json_string_value(value) ?: "",
				  sizeof(expected->fields[field]));
	}
}

const char *vectors_digest(const json_t *file, json_int_t n, json_int_t iters)
{
	const json_t *benches = value_at(file, "bench"), *bench;
	size_t i;

	json_array_foreach(benches, i, bench)
		if (integer_at(bench, "n") == n && integer_at(bench, "iters") == iters)
			return text_at(bench, "digest");
	return NULL;
}

const json_t *vectors_shortest_bench(const json_t *file, json_int_t n)
{
	const json_t *benches = value_at(file, "bench"), *bench, *shortest = NULL;
	size_t i;

	json_array_foreach(benches, i, bench)
		if (integer_at(bench, "n") == n &&
		    (!shortest || integer_at(bench, "iters") < integer_at(shortest, "iters")))
			shortest = bench;
	return shortest;
}
