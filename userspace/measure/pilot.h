/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_PILOT_H
#define KCOST_MEASURE_PILOT_H

#include <jansson.h>

/* A pilot run sizes the schedule. None of its readings reaches a receipt. */
struct pilot {
	/* Runs the command, and gives its wall time. */
	int (*time)(void *context, json_int_t iters, double *seconds);
	void *context;
	double work_s;	 /* how long K iterations should take, start-up aside */
	double budget_s; /* for the whole schedule */
};

/* Finds K. Fails with KCOST_SUBJECT_FAILED if no count makes the command any slower. */
int pilot_choose_iters(const struct pilot *pilot, json_int_t *iters);

/* The time that one K, 2K, 4K triple takes. */
int pilot_time_triple(const struct pilot *pilot, json_int_t iters, double *seconds);

int pilot_choose_repeats(double budget_s, double repeat_s);

#endif
