/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_CAMPAIGN_H
#define KCOST_MEASURE_CAMPAIGN_CAMPAIGN_H

#include <glib.h>
#include <jansson.h>
#include <sched.h>
#include <stdbool.h>

#include "lib/scope.h"
#include "measure/campaign/abi.h"

enum {
	REPEATS_MAX = 1000
};

struct row {
	const char *name;
	json_t *spec; /* its entry in the campaign file */
	char *directory;
	struct abi *abi; /* NULL for the lines driver */
	bool per_n;	 /* its commands differ with n */

	/* Set on the way to the gate. */
	cpu_set_t cpus;
	json_t *record;	   /* its entry in raw.rows */
	GPtrArray *builds; /* one for each of the campaign's n */
	GPtrArray *mutants;
};

/* A campaign file with all that it refers to. */
struct campaign {
	json_t *file, *vectors;
	char *folder, *sha256, *vectors_sha256;
	char *subject_directory; /* or NULL */
	GPtrArray *inputs;	 /* the paths that were read */
	GPtrArray *rows;	 /* those selected */
	json_t *n;		 /* those selected */
};

#define CAMPAIGN_AUTO KCOST_CLEANUP(campaign_end)

/* Reads and checks the campaign, its vectors and its ABI descriptions. It runs nothing. */
int campaign_load(const char *path, struct campaign *campaign);
void campaign_end(struct campaign *campaign);

/* Narrows it to these comma-separated rows and n. NULL keeps all. */
int campaign_select(struct campaign *campaign, const char *rows, const char *n);

/* Fails if saving to the path would replace one of the campaign's own files. */
int campaign_check_output(const struct campaign *campaign, const char *path);

struct row *campaign_row(const struct campaign *campaign, const char *name);

/* Neither left out nor failed. */
bool row_is_live(const struct row *row);

/* Gives the row kcost_error() as its error, unless it has one. */
void row_fail(const struct row *row);

#endif
