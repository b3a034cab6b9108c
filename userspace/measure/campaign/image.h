/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_IMAGE_H
#define KCOST_MEASURE_CAMPAIGN_IMAGE_H

#include "measure/campaign/campaign.h"

/* Both do nothing for a row without images, and fail with KCOST_SUBJECT_FAILED. */

/* Writes the hash and the sizes of each image into the row's record. */
int images_describe(const struct row *row);

/* Hashes them again into sha256_after, and fails if one has changed. */
int images_recheck(const struct row *row);

#endif
