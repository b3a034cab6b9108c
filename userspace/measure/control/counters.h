/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The control's events: those of this CPU that pass their self-test and fit together. */
#ifndef KCOST_MEASURE_CONTROL_COUNTERS_H
#define KCOST_MEASURE_CONTROL_COUNTERS_H

#include <jansson.h>

#include "lib/events.h"

#define COUNTERS_MAX 5

/* Instructions come first; without them there is none. */
struct counters {
	int count;
	const char *names[COUNTERS_MAX];
	struct kcost_event events[COUNTERS_MAX];
};

/* From the pinned thread. Fills the control's `counters` and `self_test`. */
int counters_choose(int cpu, uint64_t turns, bool count_kernel, json_t *control,
		    struct counters *counters);

#endif
