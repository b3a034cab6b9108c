/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_CENSUS_H
#define KCOST_MEASURE_CAMPAIGN_CENSUS_H

#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/*
 * The census gate (contract 2.1): checks that the subject is the reviewed one, runs its census and
 * counts the witnesses into raw.census. A refusal is KCOST_FINDING.
 */
int census_run(const struct campaign *campaign, const struct campaign_options *options,
	       json_t *raw);

#endif
