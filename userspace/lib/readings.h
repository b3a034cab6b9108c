/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* From the totals of windows to one value for each column, and from those to a run of raw. */
#ifndef KCOST_LIB_READINGS_H
#define KCOST_LIB_READINGS_H

#include <sys/resource.h>

#include "lib/window.h"

struct kcost_readings {
	uint64_t value[KCOST_SLOTS];
	const char *dropped[KCOST_SLOTS]; /* why this subject alone has no value */
	bool module_blind;		  /* it saw only part of the subject */
};

/* Fills the columns of the taps and the clock; the rest read 0 until the caller fills them. */
void kcost_readings_take(const struct kcost_taps *taps, const struct kcost_totals *totals,
			 struct kcost_readings *readings);

/* Fills the columns that come from rusage, but for peak_rss. */
void kcost_readings_add_rusage(const struct kcost_meter *meter, const struct rusage *usage,
			       struct kcost_readings *readings);

/* Drops every column of that source that still has a value. */
void kcost_readings_drop(const struct kcost_meter *meter, enum kcost_source source, const char *why,
			 struct kcost_readings *readings);

bool kcost_slot_in_pass(const struct kcost_slot *slot, int pass);

/* Writes all of a run but its place in the schedule and its edges; misses is the meter's count. */
void kcost_readings_write(const struct kcost_taps *taps, const struct kcost_totals *totals,
			  const struct kcost_readings *readings, uint64_t misses, json_t *run);

#endif
