/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The interrupt control. Each call fills raw.control, in a raw from kcost_raw_new(). */
#ifndef KCOST_MEASURE_CONTROL_CONTROL_H
#define KCOST_MEASURE_CONTROL_CONTROL_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#define CONTROL_MAX_RATES 32
#define CONTROL_MAX_RATE_HZ 50000

/* Zero is the default for each but the CPU. */
struct control_options {
	int cpu;
	unsigned int rates_hz[CONTROL_MAX_RATES]; /* distinct, and above 0 */
	size_t rate_count;
	int repeats;
	int run_ms;
	bool count_kernel; /* the positive control */
	bool no_probes;	   /* nor the module */
	void (*progress)(size_t done, size_t total);
};

/*
 * Runs the experiment on the calling thread, and gives the thread its CPUs back afterwards. After
 * KCOST_INTERRUPTED, raw.control holds the runs so far.
 */
int control_run(const struct control_options *options, json_t *raw);

/* The default experiment on this CPU if there is an instruction counter; else nothing. */
int control_run_if_counted(int cpu, json_t *raw);

/* From a receipt that holds a whole control of this host and boot; refuses any other. */
int control_take(const char *receipt_path, json_t *raw);

/* From a file of observations made elsewhere. */
int control_import(const char *path, json_t *raw);

#endif
