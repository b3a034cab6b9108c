/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_GATE_H
#define KCOST_MEASURE_CAMPAIGN_GATE_H

#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/*
 * All that comes before a timing run: toolchains, the census, builds, the vector suite and its
 * mutants. A row that fails gets an error in raw.rows, and the others go on. A refused subject, a
 * mutant that is not caught, or the loss of every row gives KCOST_FINDING.
 */
int campaign_gate(struct campaign *campaign, const struct campaign_options *options, json_t *raw);

#endif
