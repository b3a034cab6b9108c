/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_SIMULATED_H
#define KCOST_MEASURE_SIMULATED_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "lib/scope.h"

/* Records valgrind's version, or fails without it. Call before any slow work. */
int simulated_require(json_t *raw);

/* User columns from cachegrind. Call after kcost_meter_describe() and schedule_declare(). */
void simulated_declare(json_t *raw);

/* One run under cachegrind. */
struct simulation {
	char **argv; /* start this in place of the command */
	char *folder;
	json_int_t begin_ns;
	/* Of children that never exec. They start from their parent's count, so are left out. */
	json_int_t forked_instructions;
};

#define SIMULATION_AUTO KCOST_CLEANUP(simulation_end)

/* valgrind_options is a JSON array, or NULL. */
int simulation_prepare(char *const *command, const json_t *valgrind_options,
		       struct simulation *simulation);

/* After the command's exit: writes the edges, and the sum over its processes, into the run. */
int simulation_record(struct simulation *simulation, json_t *run);

/* Another run, under callgrind, which can count a command's instructions up to its exec, or 0. */
int simulation_prepare_prelude(char *const *command, struct simulation *simulation);
int simulation_count_prelude(const struct simulation *simulation, json_int_t *instructions);

/* Makes a recorded run's simulated readings absent. */
void simulation_drop(json_t *run, const char *why);
void simulation_end(struct simulation *simulation);

#endif
