/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_MARGINAL_H
#define KCOST_MEASURE_MARGINAL_H

#include "measure/command.h"

#define ITERS_PLACEHOLDER "{iters}"
#define MARGINAL_MOST_COMMANDS 32

struct marginal_plan {
	struct command shared; /* all but argv */
	char *const *commands[MARGINAL_MOST_COMMANDS];
	size_t count;
	json_int_t iters; /* 0 lets a pilot choose */
	int repeats;	  /* likewise */
	double budget_s;
	bool simulated;
	void (*progress)(size_t done, size_t total);
};

/* Runs the commands at K, 2K and 4K, interleaved, into raw. A failure goes into its row. */
int marginal_measure(const struct marginal_plan *plan, json_t *raw);

#endif
