/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_VECTORS_H
#define KCOST_MEASURE_CAMPAIGN_VECTORS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "receipt/rules.h"

enum {
	CONTEXTS_MAX = 1 << 20,
	DIGEST_MAX = 128,
};

/* What a row says after an op, in the order of the vector file and of the lines protocol. */
enum outcome_field {
	OUTCOME_CODE,
	OUTCOME_REASON,
	OUTCOME_POSSESSION,
	OUTCOME_GENERATION,
	OUTCOME_TRANSITIONS,
	OUTCOME_DIGEST,
	OUTCOME_FIELDS
};

/* Each field as text, empty where it is not given. */
struct outcome {
	char fields[OUTCOME_FIELDS][DIGEST_MAX + 1];
};

struct op {
	bool detach;
	uint64_t context, gen_at_attach;
};

extern const char *const outcome_names[OUTCOME_FIELDS];

/* Release the result even after a failure. */
int vectors_load(const char *path, json_t **file);

/* Unpacks one of a vector's ops. */
void vectors_op(const json_t *entry, struct op *op, struct outcome *expected);

/* The digest that the file lists for this bench, or NULL. */
const char *vectors_digest(const json_t *file, json_int_t n, json_int_t iters);

/* The bench entry of this n with the fewest iterations, or NULL. */
const json_t *vectors_shortest_bench(const json_t *file, json_int_t n);

void outcome_set_number(struct outcome *outcome, enum outcome_field field, uint64_t number);

#endif
