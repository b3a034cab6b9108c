/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CONTROL_ARMS_H
#define KCOST_MEASURE_CONTROL_ARMS_H

#include "measure/control/counters.h"
#include "measure/control/rig.h"

struct experiment {
	const struct control_options *options; /* with the defaults filled in */
	struct rig *rig;
	struct counters counters;
	uint64_t turns_per_ms;
	json_t *control;
};

/* The known loop at each rate of each kind of injection, into the control's `runs`. */
int rate_arm_run(const struct experiment *experiment);

/* The counter inside each entry, into the control's `side`; or there, why that cannot be had. */
int side_arm_run(const struct experiment *experiment);

#endif
