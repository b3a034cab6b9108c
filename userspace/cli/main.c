// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "cli/cli.h"
#include "lib/scope.h"

const char *argp_program_version = "kcost " KCOST_VERSION;

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "stat", cmd_stat, "count what a command costs, in user mode and in the kernel" },
	{ "marginal", cmd_marginal, "price one iteration of a command, with start-up cancelled" },
	{ "compare", cmd_compare, "show what changed between two receipts" },
	{ "host", cmd_host, "say what this machine can measure, and whether it is fit" },
	{ "gate", cmd_gate, "check a campaign's rows against its vectors" },
	{ "run", cmd_run, "gate and measure a campaign" },
	{ "control", cmd_control, "measure what interrupts add to the counters" },
	{ "sign", cmd_sign, "sign a receipt with an SSH key" },
	{ "verify", cmd_verify, "audit a receipt" },
	{ "report", cmd_report, "print a receipt as text, Markdown, HTML or CSV" },
};

static void print_help(FILE *out)
{
	fputs("Usage: kcost COMMAND [OPTION...]\n"
	      "Prints kernel-side work beside user-domain cost, and writes receipts.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < KCOST_COUNT(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nExamples:\n"
	      "  kcost stat -- make\n"
	      "  kcost marginal -- python3 bench.py {iters}\n"
	      "  kcost stat --help\n",
	      out);
}

static int dispatch(int argc, char **argv)
{
	static char name[32];

	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		puts(argp_program_version);
		return 0;
	}
	for (size_t i = 0; i < KCOST_COUNT(commands); i++) {
		if (strcmp(argv[0], commands[i].name) != 0)
			continue;
		snprintf(name, sizeof(name), "kcost %s", commands[i].name);
		argv[0] = name;
		return commands[i].run(argc, argv);
	}
	say("\"%s\" is not a command; `kcost --help` lists them", argv[0]);
	return EXIT_USAGE;
}

static void on_closed_pipe(int signal)
{
	(void)signal;
}

/*
 * A closed pipe must fail one write, and not end a measurement. A handler, unlike SIG_IGN, does not
 * pass to the subject.
 */
static void survive_closed_pipes(void)
{
	if (signal(SIGPIPE, on_closed_pipe) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
}

/* Keeps kcost's pipes off a closed standard stream. The subject finds it closed again. */
static void occupy_standard_streams(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	argp_err_exit_status = EXIT_USAGE;
	survive_closed_pipes();
	occupy_standard_streams();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}

	int status = dispatch(argc - 1, argv + 1);

	if ((fflush(stdout) || ferror(stdout)) && status != EXIT_USAGE) {
		say("cannot write to standard output: %s", strerror(errno));
		return EXIT_USAGE;
	}
	return status;
}
