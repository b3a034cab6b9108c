/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_STAT_H
#define KCOST_MEASURE_STAT_H

#include "measure/command.h"

struct stat_plan {
	struct command command;
	int repeats, warmups;
	/* Results: how the last run that failed ended. */
	int exit_status, signal;
};

/* Runs the command once for each repeat, into raw. */
int stat_measure(struct stat_plan *plan, json_t *raw);

#endif
