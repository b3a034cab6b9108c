/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_SUITE_H
#define KCOST_MEASURE_CAMPAIGN_SUITE_H

#include "measure/campaign/build.h"

/*
 * Feeds the vector suite to one build, and adds its entry to raw.gates. Fails with KCOST_FINDING
 * where a field differed, and with KCOST_SUBJECT_FAILED where the row broke down.
 */
int suite_run(const struct campaign *campaign, const struct build *build, int timeout_ms,
	      json_t *gates);

#endif
