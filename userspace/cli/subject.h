/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_CLI_SUBJECT_H
#define KCOST_CLI_SUBJECT_H

#include <argp.h>
#include <glib.h>

#include "measure/command.h"

/* What stat and marginal share: their options, and the set-up that follows from them. */
struct subject_options {
	const char *output, *interrupt_control;
	int repeats; /* 0 when not given */
	struct kcost_meter_options meter;
	char **words; /* the command */

	GPtrArray *events;
	cpu_set_t cpus;
	struct command command;
	json_t *raw;
};

/* A child parser, whose input is a struct subject_options. */
extern const struct argp subject_argp;

/* Checks the output path, then makes `command` ready but for its argv, and starts `raw`. */
int subject_prepare(struct subject_options *options, const char *kind);
void subject_release(struct subject_options *options);

#endif
