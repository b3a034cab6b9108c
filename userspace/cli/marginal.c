// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "cli/cli.h"
#include "cli/subject.h"
#include "lib/error.h"
#include "measure/marginal.h"

#define SEPARATOR "--vs"

enum {
	ITERS = 0x100,
	COUNTERS,
	SECONDS
};

struct marginal_options {
	struct subject_options subject;
	struct marginal_plan plan;
};

static const struct argp_option marginal_options[] = {
	{ "iters", ITERS, "K", 0, "Run K, 2K and 4K iterations (default: from a pilot run)" },
	{ "seconds", SECONDS, "S", 0, "Aim at S seconds for each command (default: 10)" },
	{ "counters", COUNTERS, "KIND", 0, "measured (default), or simulated by cachegrind" },
	{ 0 },
};

static bool takes_iters(char *const *words)
{
	for (; *words; words++)
		if (strstr(*words, ITERS_PLACEHOLDER))
			return true;
	return false;
}

/* Cuts the words at each separator, in place. */
static void split_commands(struct argp_state *state, char **words, struct marginal_plan *plan)
{
	for (plan->commands[plan->count++] = words; *words; words++) {
		if (strcmp(*words, SEPARATOR) != 0)
			continue;
		if (plan->count == MARGINAL_MOST_COMMANDS)
			argp_error(state, "give at most %d commands", MARGINAL_MOST_COMMANDS);
		*words = NULL;
		plan->commands[plan->count++] = words + 1;
	}
	for (size_t i = 0; i < plan->count; i++)
		if (!takes_iters(plan->commands[i]))
			argp_error(state,
				   "command %zu has no %s; put it where the command takes "
				   "its count, or use `kcost stat` to measure it whole",
				   i + 1, ITERS_PLACEHOLDER);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct marginal_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->subject;
		return 0;
	case ITERS:
		options->plan.iters = option_integer(state, "--iters", argument, 1, 1000000000000);
		return 0;
	case SECONDS:
		options->plan.budget_s = option_integer(state, "--seconds", argument, 1, 86400);
		return 0;
	case COUNTERS:
		options->plan.simulated = option_counters(state, argument);
		options->subject.meter.no_counters = options->plan.simulated;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (options->subject.repeats && options->subject.repeats < 5)
			argp_error(state, "a verdict needs 5 repeats or more");
		split_commands(state, options->subject.words, &options->plan);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp marginal_argp = {
	marginal_options,
	parse,
	"[--] COMMAND... {iters}... [--vs COMMAND...]",
	"Price one iteration of a command, with its start-up cancelled "
	"and the kernel's work beside it.\v"
	"The command runs with {iters} replaced by K, 2K and 4K, and gets a price "
	"only where the three lie on a line. Its output is dropped. "
	"Several commands are interleaved and ranked.\n\n"
	"Examples:\n"
	"  kcost marginal -- python3 bench.py {iters}\n"
	"  kcost marginal -- ./old {iters} --vs ./new {iters}\n"
	"  kcost marginal --counters simulated -o ci.json -- ./bench {iters}",
	(const struct argp_child[]){ { &subject_argp }, { 0 } },
};

static int count_failures(const json_t *raw)
{
	const json_t *row;
	int failures = 0;
	size_t i;

	json_array_foreach(value_at(raw, "rows"), i, row) {
		if (!value_at(row, "error"))
			continue;
		say("%s: %s", text_at(row, "name"), text_at(row, "error"));
		failures++;
	}
	return failures;
}

static int measure_and_deliver(struct marginal_options *options)
{
	struct subject_options *subject = &options->subject;

	KCOST_TRY(subject_prepare(subject, "marginal"));
	options->plan.shared = subject->command;
	options->plan.repeats = subject->repeats;

	int status = marginal_measure(&options->plan, subject->raw);

	if (json_array_size(value_at(subject->raw, "runs")))
		KCOST_TRY(deliver(subject->raw, subject->output, stdout, NULL));
	return status;
}

int cmd_marginal(int argc, char **argv)
{
	struct marginal_options options = { .plan = { .budget_s = 10, .progress = show_progress } };

	argp_parse(&marginal_argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

	int exit_status = conclude(measure_and_deliver(&options));

	if (count_failures(options.subject.raw) && !exit_status)
		exit_status = EXIT_FINDING;
	subject_release(&options.subject);
	return exit_status;
}
