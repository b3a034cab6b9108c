/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_CLI_CLI_H
#define KCOST_CLI_CLI_H

#include <argp.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum {
	EXIT_FINDING = 1,
	EXIT_USAGE = 2
};

/* Each gets its own arguments, with "kcost NAME" as argv[0], and returns the exit status. */
int cmd_stat(int argc, char **argv);
int cmd_marginal(int argc, char **argv);
int cmd_gate(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_control(int argc, char **argv);
int cmd_host(int argc, char **argv);
int cmd_verify(int argc, char **argv);
int cmd_sign(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_compare(int argc, char **argv);

/* Option values; a bad one ends the program with a message that names the option. */
long option_integer(struct argp_state *state, const char *option, const char *text, long min,
		    long max);
/* True for "simulated", false for "measured". */
bool option_counters(struct argp_state *state, const char *text);

/* One line on stderr, safe on a terminal. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * The exit status for a status code, after saying kcost_error() if it is a failure. After
 * KCOST_INTERRUPTED the program dies of that signal instead.
 */
int conclude(int status);

/* A line with the time left, on a terminal only. It is wiped when done equals total. */
void show_progress(size_t done, size_t total);

/*
 * Derives the receipt, saves it if path is given, and prints its tables. With raw.interrupted it
 * goes to PATH.partial instead. The caller may ask for the receipt, and then owns it.
 */
int deliver(json_t *raw, const char *path, FILE *tables, json_t **receipt);

#endif
