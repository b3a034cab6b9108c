/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_SERIES_H
#define KCOST_RECEIPT_SERIES_H

#include "receipt/ledger.h"
#include "receipt/linearity.h"

/* One column's readings in one cell. */

/* Where there are K, 2K and 4K. The reason for NOT_MEASURED is borrowed from `raw`, or static. */
struct linearity series_judge(const struct ledger *ledger, const struct ledger_cell *cell,
			      const struct ledger_column *column);

/* Where there is one scale; each reading is divided by its windows if asked. The count may be 0. */
struct sample series_sample(const struct ledger_cell *cell, const struct ledger_column *column,
			    bool per_window);

#endif
