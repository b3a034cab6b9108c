// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "cli/cli.h"
#include "cli/subject.h"
#include "lib/error.h"
#include "measure/stat.h"
#include "measure/stop.h"

/* As env(1) has them, so that they stand apart from the command's own. */
enum {
	EXIT_KCOST_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127
};
enum {
	CONTROL = 0x100
};

struct stat_options {
	struct subject_options subject;
	int warmups;
	const char *control;
};

static const struct argp_option stat_options[] = {
	{ "warmup", 'w', "N", 0, "First run N times without measuring" },
	{ "breakdown", 'b', NULL, 0,
	  "Break system time down by syscall, and interrupts by source" },
	{ "control", CONTROL, "PIPES", 0,
	  "Let the command open and close windows by perf's protocol: fifo:CTL[,ACK] or "
	  "fd:CTL[,ACK]" },
	{ "delay", 'D', "-1", 0, "With --control, count nothing until the first \"enable\"" },
	{ 0 },
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct stat_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->subject;
		return 0;
	case 'w':
		options->warmups = option_integer(state, "--warmup", argument, 0, 10000);
		return 0;
	case 'b':
		options->subject.meter.breakdown = true;
		return 0;
	case CONTROL:
		options->control = argument;
		return 0;
	case 'D':
		options->subject.command.start_disabled =
			option_integer(state, "--delay", argument, -1, 0);
		return 0;
	case ARGP_KEY_END:
		if (options->subject.command.start_disabled && !options->control)
			argp_error(state,
				   "with --delay -1 only --control can open a window; give it too");
		if (options->subject.meter.breakdown && options->subject.meter.no_probes)
			argp_error(state, "the breakdown comes from the probes; drop --no-probes");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp stat_argp = {
	stat_options,
	parse,
	"[--] COMMAND [ARGUMENT...]",
	"Count what a command and all its threads and children cost, "
	"in user mode and in the kernel.\v"
	"The command keeps its input, output and exit status, and the table goes to stderr. "
	"125 means that kcost failed, 126 that the command cannot be executed, "
	"127 that it was not found. Processes that outlive the command are ended.\n\n"
	"Examples:\n"
	"  kcost stat -- make\n"
	"  kcost stat -r 10 -w 2 -o before.json -- xz -kf big.tar\n"
	"  kcost stat --breakdown -- git status",
	(const struct argp_child[]){ { &subject_argp }, { 0 } },
};

static void say_stopped(pid_t pid)
{
	say("the command has stopped, and its window is still open; `kill -CONT %d` resumes it",
	    pid);
}

static int measure_and_deliver(struct stat_options *options, struct stat_plan *plan)
{
	struct subject_options *subject = &options->subject;
	static struct remote remote;

	if (options->control) {
		KCOST_TRY(remote_open(options->control, &remote));
		subject->command.remote = &remote;
	}
	KCOST_TRY(subject_prepare(subject, "stat"));
	*plan = (struct stat_plan){ subject->command, MAX(subject->repeats, 1), options->warmups };
	plan->command.process.argv = subject->words;
	plan->command.process.streams = PROCESS_INHERIT;
	plan->command.on_stopped = say_stopped;

	int status = stat_measure(plan, subject->raw);

	if (json_array_size(value_at(subject->raw, "runs")))
		KCOST_TRY(deliver(subject->raw, subject->output, stderr, NULL));
	return status;
}

int cmd_stat(int argc, char **argv)
{
	struct stat_options options = { .subject.meter.everyday = true };
	struct stat_plan plan = { 0 };

	argp_err_exit_status = EXIT_KCOST_FAILED;
	argp_parse(&stat_argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

	int status = measure_and_deliver(&options, &plan);

	subject_release(&options.subject);
	if (conclude(status))
		return status == KCOST_NOT_FOUND	? EXIT_NOT_FOUND
		       : status == KCOST_CANNOT_EXECUTE ? EXIT_CANNOT_EXECUTE
							: EXIT_KCOST_FAILED;
	if (plan.signal)
		stop_by_signal(plan.signal);
	return plan.exit_status;
}
