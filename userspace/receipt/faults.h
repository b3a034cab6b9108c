/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_FAULTS_H
#define KCOST_RECEIPT_FAULTS_H

#include "receipt/ledger.h"

/* What checks find wrong with a receipt. */

struct faults {
	json_t *first; /* an array of the first few, since one cause can have thousands */
	size_t count;
};

#define FAULTS(name) __attribute__((cleanup(faults_clear))) struct faults name = { 0 }
void faults_clear(struct faults *faults);

/* The message is "PATH: TEXT". */
void fault(struct faults *faults, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The runs against the schedule, the clock, the digests and their own parts. */
void check_consistency(const struct ledger *ledger, struct faults *faults);
bool gives_digests(const struct ledger_row *row);
/* A finished cell's VmHWM is kept from its first so many repeats. */
#define FOOTPRINT_REPEATS 3
void check_footprint(const struct ledger *ledger, const struct ledger_cell *cell,
		     struct faults *faults);
/* Readings against their second source. */
void check_witnesses(const struct ledger *ledger, struct faults *faults);
bool witness_disagrees(const struct ledger_run *run, const struct ledger_column *column);

/* The vector suite and its mutants (F-KC-1), for the rows that were timed. */
void check_gates(const struct ledger *ledger, struct faults *faults);
void check_rules(const struct ledger *ledger, struct faults *faults);

/* The census, features and toolchain of the images that were timed (F-KC-2). */
void check_subject(const struct ledger *ledger, struct faults *faults);
bool times_an_image(const struct ledger *ledger);
bool toolchain_is_expected(const struct ledger_row *row);

/* Rows that the campaign file does not declare (F-KC-4). */
void check_membership(const struct ledger *ledger, struct faults *faults);
/* Domain labels, and absent columns read as numbers (F-KC-5). */
void check_domains(const struct ledger *ledger, struct faults *faults);

/* Where two values differ, key order apart; reals may differ by 1e-9. */
void check_same(const char *path, const json_t *stored, const json_t *recomputed,
		struct faults *faults);

#endif
