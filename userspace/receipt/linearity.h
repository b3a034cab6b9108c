/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_LINEARITY_H
#define KCOST_RECEIPT_LINEARITY_H

#include <stdbool.h>

#include "receipt/statistics.h"

enum {
	SCALES = 3,	  /* K, 2K and 4K */
	LEAST_REPEATS = 5 /* of a measured counter */
};

enum verdict {
	VERDICT_NOT_MEASURED,
	VERDICT_FLAT,
	VERDICT_NONLINEAR,
	VERDICT_UNRESOLVED,
	VERDICT_LINEAR,
};

/* One repeat's readings. */
struct triple {
	double at[SCALES];
};

/* Slopes are counts for each K of work. Dividing by the units comes last, so they stay exact. */
struct linearity {
	enum verdict verdict;
	const char *why; /* NULL when LINEAR */
	bool within_noise;
	bool scant; /* too few repeats to say anything beyond the points */
	struct sample points[SCALES];
	struct sample first, second, overall; /* K to 2K, 2K to 4K, K to 4K */
};

/* Takes one repeat or more. Counts without noise need no more than one. */
struct linearity linearity_judge(const struct triple *repeats, size_t count, bool noiseless);

const char *verdict_name(enum verdict verdict);

#endif
