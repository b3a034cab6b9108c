/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_DIGESTS_H
#define KCOST_MEASURE_CAMPAIGN_DIGESTS_H

#include "measure/campaign/campaign.h"

/*
 * Checks the digest of a timed run against the vector file and the row's earlier repeats, and
 * notes it in `seen`, an object that starts empty. Fails with KCOST_SUBJECT_FAILED.
 */
int digest_check(const struct campaign *campaign, const char *digest, json_t *run, json_t *seen);

/* Fails each row whose digest at some size is not that of most rows. */
void digests_compare_rows(const struct campaign *campaign, json_t *seen);

#endif
