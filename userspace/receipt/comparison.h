/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_COMPARISON_H
#define KCOST_RECEIPT_COMPARISON_H

#include <jansson.h>

/* Takes receipts from receipt_load(). docs/compare.md lists the keys of the result. */
int comparison_make(const json_t *before, const json_t *after, json_t **comparison);

/*
 * Adds `limit` and `failures`: what rose by more than the percentage, among these counters or, for
 * NULL, the default ones. Fails if nothing could be judged, since silence would read as a pass.
 */
int comparison_limit(json_t *comparison, double percent, const char *const *counters);

#endif
