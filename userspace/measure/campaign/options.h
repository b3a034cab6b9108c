/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_OPTIONS_H
#define KCOST_MEASURE_CAMPAIGN_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

/* How `gate` and `run` were asked to treat a campaign. */
struct campaign_options {
	int timeout_ms;	 /* for one reply of a row */
	int cpu;	 /* for rows that name none; -1 lets kcost choose */
	bool unreviewed; /* go on with a subject that is not the reviewed one */

	int repeats; /* 0 for the campaign's own */
	bool no_probes, simulated, no_control;

	/* Optional. */
	void (*building)(const char *row);
	void (*progress)(size_t done, size_t total);
};

/* A build or a census may take this many times as long as a reply. */
#define LONG_JOB_TIMEOUTS 60

#endif
