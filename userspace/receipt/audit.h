/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_AUDIT_H
#define KCOST_RECEIPT_AUDIT_H

#include "receipt/faults.h"
#include "receipt/finding.h"

enum {
	FALSIFIERS = 6
};

struct audit {
	json_t *recomputed;		       /* `derived`, as it follows from `raw` */
	struct faults figures;		       /* where the receipt's own `derived` differs */
	struct faults readings;		       /* where `raw` contradicts itself */
	struct finding falsifiers[FALSIFIERS]; /* F-KC-1 first */
};

/* Takes a receipt from receipt_load(). */
int audit_receipt(const json_t *receipt, struct audit *audit);
void audit_clear(struct audit *audit);

/* Sound says that the receipt agrees with itself, and nothing about its standing. */
bool audit_is_sound(const struct audit *audit);
bool audit_is_falsified(const struct audit *audit);

#endif
