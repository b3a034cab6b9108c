/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Judges a host's recorded facts by a profile. Nothing here reads the machine. */
#ifndef KCOST_RECEIPT_PROFILE_H
#define KCOST_RECEIPT_PROFILE_H

#include <jansson.h>
#include <stdbool.h>

#include "base/shape.h"

struct faults;
struct ledger;

/* A profile file, raw.profile and raw.sentinels. */
extern const struct shape profile_file_shape, profile_shape, sentinels_shape;

/*
 * One {name, state, found} for each requirement of the file, in a fixed order. The state is
 * "holds", "fails" or "unknown".
 */
json_t *profile_judge(const json_t *file, const json_t *facts);

/* The names of the findings that do not hold, or NULL for none. Free it with g_free(). */
char *profile_unmet(const json_t *findings);

/* Whether the requirement is one of those that take a quiet moment to sample. */
bool profile_is_sampled(const char *name);

/* The least that a profile must ask under this version of the method, as a profile file. */
json_t *profile_floor(json_int_t method);

/* The keys in which the file asks less than that, or NULL for none. Free it with g_free(). */
char *profile_laxities(const json_t *file, json_int_t method);

/* Each appends a sentence to the reasons for every condition of ADMITTED that is unmet. */
void profile_derive(const struct ledger *ledger, json_t *reasons);
void sentinels_derive(const struct ledger *ledger, json_t *derived, json_t *reasons);

/* Facts and sentinels that contradict themselves or the rest of the receipt. */
void check_profile(const struct ledger *ledger, struct faults *faults);
void check_sentinels(const struct ledger *ledger, struct faults *faults);

/* Whether a list of {cpu, ...} has every CPU that a row was timed on. */
bool profile_covers_rows(const struct ledger *ledger, const json_t *cpus);

#endif
