/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The two edges of a window over open taps, and what the windows add up to. */
#ifndef KCOST_LIB_WINDOW_H
#define KCOST_LIB_WINDOW_H

#include "lib/taps.h"

/* Every source at one edge, or summed over windows; then at_ns is their length. */
struct kcost_sample {
	struct kcost_tally_sum probes; /* at_ns is there without the probes, too */
	struct kcost_tally_sum module;
	struct kcost_counts hardware[KCOST_MAX_PMUS], software, smi;
};

struct kcost_totals {
	uint64_t windows;
	uint64_t begin_ns, end_ns; /* CLOCK_MONOTONIC of the first edge and the last */
	struct kcost_sample sum;
};

/* These nest the sources so that the finest is innermost, and never allocate. */
int kcost_window_begin(const struct kcost_taps *taps, struct kcost_sample *begin);
int kcost_window_end(const struct kcost_taps *taps, struct kcost_sample *end);

void kcost_window_add(const struct kcost_taps *taps, const struct kcost_sample *begin,
		      const struct kcost_sample *end, struct kcost_totals *totals);

#endif
