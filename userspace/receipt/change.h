/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_CHANGE_H
#define KCOST_RECEIPT_CHANGE_H

#include "receipt/ledger.h"

/* One column of one cell, in one of the two receipts. */
struct side {
	const struct ledger *ledger;
	const struct ledger_cell *cell;
	const struct ledger_column *column;
};

/* An entry of `changes` (docs/compare.md), or NULL where neither side has a reading. */
json_t *change_between(struct side before, struct side after);

#endif
