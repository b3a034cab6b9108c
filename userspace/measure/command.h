/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_COMMAND_H
#define KCOST_MEASURE_COMMAND_H

#include "lib/meter.h"
#include "measure/process.h"
#include "measure/remote.h"

/* How to run a user's command under a tree window. */
struct command {
	struct process_spec process;
	struct kcost_meter *meter;
	struct remote *remote; /* or NULL */
	bool start_disabled;   /* the first window waits for the remote */
	/* Told when the command stops, and the wait goes on. If NULL, stopping is a failure. */
	void (*on_stopped)(pid_t pid);
};

/*
 * Runs it from exec to exit, and fills the run, whose `pass` is set. Without a run it is only run.
 * `process` must be zeroed, and keeps how it ended.
 */
int command_measure(const struct command *command, json_t *run, struct process *process);

/* Adds the command's row and cell to raw. The row is named by the command, made unique. */
void command_declare(json_t *raw, const struct command *command, json_int_t iters);

#endif
