// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/command.h"

#include <glib.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "measure/cpus.h"

#define NAME_CHARACTERS 200

typedef struct kcost_tree kcost_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kcost_tree, kcost_tree_close)

/* Until the process exits. Without a tree, the remote's commands are only acknowledged. */
static int follow(const struct command *command, struct process *process, struct kcost_tree *tree)
{
	bool counting = !command->start_disabled;

	for (;;) {
		int status = process_await(
			process, command->remote ? command->remote->commands : -1, PROCESS_FOREVER);

		if (status == 0)
			return tree && counting ? kcost_tree_end(tree) : 0;
		if (status > 0)
			KCOST_TRY(remote_obey(command->remote, tree, &counting));
		else if (status != KCOST_SUBJECT_STOPPED)
			return status;
		else if (command->on_stopped)
			command->on_stopped(process->pid);
		else
			return kcost_fail(KCOST_SUBJECT_FAILED,
					  "%s was stopped by a signal, so its time means nothing",
					  command->process.argv[0]);
	}
}

static int run_to_exit(const struct command *command, json_t *run, struct process *process)
{
	g_autoptr(kcost_tree) tree = NULL;

	KCOST_TRY(process_start(&command->process, process));
	if (run)
		KCOST_TRY(kcost_tree_attach(command->meter, process->pid, process->pidfd,
					    integer_at(run, "pass"), &tree));
	if (run && !command->start_disabled)
		KCOST_TRY(kcost_tree_begin_at_exec(tree));
	KCOST_TRY(process_release(process));
	KCOST_TRY(follow(command, process, tree));
	return run ? kcost_tree_record(tree, &process->rusage, run) : 0;
}

int command_measure(const struct command *command, json_t *run, struct process *process)
{
	int status = run_to_exit(command, run, process);

	process_end(process);
	if (status || !run)
		return status;
	json_object_set_new(run, "exit", json_integer(process->exit_status));
	if (process->left_behind)
		kcost_raw_flag(run, "left-processes");
	else if (process->outlived)
		kcost_raw_flag(run, "late-processes");
	return 0;
}

static json_t *unique_name(const json_t *rows, char *const *argv)
{
	g_autofree char *line = text_command(argv);
	g_autofree char *valid = g_utf8_make_valid(line, -1);
	g_autofree char *base =
		g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), NAME_CHARACTERS));

	if (!find_by_text(rows, "name", base))
		return json_string(base);
	return json_sprintf("%s #%zu", base, json_array_size(rows) + 1);
}

void command_declare(json_t *raw, const struct command *command, json_int_t iters)
{
	json_t *rows = array_under(raw, "rows");
	json_t *row = json_pack("{s:o}", "name", unique_name(rows, command->process.argv));

	for (char *const *word = command->process.argv; *word; word++)
		json_array_append_new(array_under(row, "command"), text_json(*word));
	if (command->process.cpus)
		json_object_set_new(row, "cpus", cpus_json(command->process.cpus));
	if (command->remote)
		json_object_set_new(raw, "own_windows", json_true());
	json_array_append_new(rows, row);
	json_array_append_new(array_under(raw, "cells"),
			      json_pack("{s:O, s:i, s:I, s:I}", "row", value_at(row, "name"), "n",
					1, "iters", iters, "units", iters));
}
