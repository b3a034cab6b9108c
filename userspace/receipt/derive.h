/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_DERIVE_H
#define KCOST_RECEIPT_DERIVE_H

#include "base/text.h"
#include "receipt/ledger.h"

/* Why a receipt is not admitted. */
#define REASON(reasons, ...) json_array_append_new(reasons, text_jsonf(__VA_ARGS__))

/* All of `derived`. It may add columns to the ledger. */
json_t *derive(struct ledger *ledger);

/* The steps, in the order in which derive() takes them. */
void derive_cells(const struct ledger *ledger, json_t *derived);
void derive_summary(const struct ledger *ledger, json_t *derived);
void derive_breakdown(const struct ledger *ledger, json_t *derived);
void derive_footprint(const struct ledger *ledger, json_t *derived);
void derive_census(const struct ledger *ledger, json_t *derived);
void derive_notes(const struct ledger *ledger, json_t *derived);
void derive_standing(const struct ledger *ledger, json_t *derived);

void note_add(json_t *derived, const char *code, const struct ledger_row *row, const char *format,
	      ...) __attribute__((format(printf, 4, 5)));

#endif
