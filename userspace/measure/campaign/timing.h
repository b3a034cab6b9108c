/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_TIMING_H
#define KCOST_MEASURE_CAMPAIGN_TIMING_H

#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/*
 * Measures every cell of a gated campaign into raw. A row that fails gets an error in raw.rows, and
 * the others go on. After any other failure raw keeps the finished runs.
 */
int campaign_measure(const struct campaign *campaign, const struct campaign_options *options,
		     json_t *raw);

#endif
