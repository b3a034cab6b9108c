/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_SUBJECT_H
#define KCOST_MEASURE_CAMPAIGN_SUBJECT_H

#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/*
 * Writes the subject's commit and cleanliness, or the hash of its sources, into raw.census. Fails
 * with KCOST_FINDING if it is not the reviewed subject, or no longer what an earlier call saw.
 */
int subject_inspect(const struct campaign *campaign, const struct campaign_options *options,
		    json_t *census);

/* The commit or the hash that subject_inspect() saw. */
const char *subject_revision(const json_t *census);

#endif
