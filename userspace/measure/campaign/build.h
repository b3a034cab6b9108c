/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_BUILD_H
#define KCOST_MEASURE_CAMPAIGN_BUILD_H

#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/* A row, or a mutant of it, ready to start. */
struct build {
	const struct row *row;
	json_int_t n;
	const char *mutant; /* or NULL */
	char **run;
	json_t *environment;
	char *image, *image_sha256; /* NULL for the lines driver */
};

/* Writes the toolchain into the row's record, or why the row is left out. */
int build_find_toolchain(const struct row *row, const struct campaign_options *options);

/*
 * Fills row->builds and row->mutants, from the cache where it can. An image is reused only for the
 * state of the subject that raw.census holds. A command that fails gives KCOST_SUBJECT_FAILED.
 */
int build_row(const struct campaign *campaign, struct row *row, json_t *census,
	      const struct campaign_options *options);

const struct build *build_for(const struct row *row, json_int_t n);

#endif
