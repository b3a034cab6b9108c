/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_SCHEDULE_H
#define KCOST_MEASURE_SCHEDULE_H

#include <jansson.h>
#include <stdbool.h>

struct schedule_hooks {
	/*
	 * Measures one run, which arrives with row, n, pass, repeat, scale and iters. After
	 * KCOST_SUBJECT_FAILED the row gets the error and no more runs, and the others go on.
	 */
	int (*measure)(void *context, json_t *run, bool simulated);
	/* Optional: before, between and after the repeats. */
	int (*between_repeats)(void *context);
	/* Optional: after every run. */
	void (*progress)(size_t done, size_t total);
	void *context;
};

/* Writes raw.schedule for K, 2K and 4K, with a fresh seed. */
void schedule_declare(json_t *raw, int repeats, int passes);

/*
 * Runs raw.cells by raw.schedule into raw.runs, leaving out rows with `skipped` or `error`. Any
 * other failure ends it, with raw.interrupted set and the finished runs kept.
 */
int schedule_run(json_t *raw, const struct schedule_hooks *hooks);

#endif
