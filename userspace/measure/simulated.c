// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/simulated.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/document.h"
#include "base/files.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/invoker.h"
#include "lib/raw.h"
#include "measure/process.h"

#define PROFILE_LIMIT (1 << 30)

/* The caches are fixed, and not this host's, so that counts repeat from machine to machine. */
static const char *const valgrind[] = {
	"valgrind",
	"--tool=cachegrind",
	"--cache-sim=yes",
	"--branch-sim=yes",
	"--I1=32768,8,64",
	"--D1=32768,8,64",
	"--LL=8388608,16,64",
	"--trace-children=yes",
	"--smc-check=all",
	"--vgdb=no",
	"--child-silent-after-fork=yes",
	NULL,
};

/* Each column is a sum of cachegrind's events. It sees no direct jump, call or return. */
static const struct {
	const char *column;
	const char *events[3];
} simulated[] = {
	{ "instructions", { "Ir" } },	    { "branches", { "Bc", "Bi" } },
	{ "cond_branches", { "Bc" } },	    { "l1d_access", { "Dr", "Dw" } },
	{ "l1d_miss", { "D1mr", "D1mw" } }, { "l1i_miss", { "I1mr" } },
};

int simulated_require(json_t *raw)
{
	struct process_spec version = { .argv = (char *[]){ "valgrind", "--version", NULL } };
	g_autofree char *line = NULL;
	int status = process_run(&version, 30000, &line);

	if (status == KCOST_NOT_FOUND)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "--counters simulated needs valgrind; install it");
	KCOST_TRY(status);
	return json_object_set_new(object_under(raw, "sources"), "cachegrind",
				   json_pack("{s:o}", "version", text_json(g_strstrip(line))));
}

void simulated_declare(json_t *raw)
{
	json_t *passes = value_at(raw, "schedule.passes");

	for (size_t i = 0; i < KCOST_COUNT(simulated); i++) {
		g_autofree char *event = g_strjoinv("+", (char **)simulated[i].events);

		kcost_raw_column(raw, simulated[i].column, "cachegrind");

		json_t *column = value_at(value_at(raw, "columns"), simulated[i].column);

		json_object_set_new(column, "event", json_string(event));
		json_object_set_new(column, "pass", json_integer(json_array_size(passes)));
	}
	json_array_append_new(passes, json_pack("{s:i, s:b}", "repeats", 1, "simulated", true));
	json_object_set_new(raw, "counters", json_string("simulated"));
}

static int prepare(const char *const *tool, const char *output_option, char *const *command,
		   const json_t *valgrind_options, struct simulation *simulation)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autoptr(GError) error = NULL;
	const json_t *option;
	uid_t user;
	gid_t group;
	size_t i;

	simulation->folder = g_dir_make_tmp("kcost-XXXXXX", &error);
	if (!simulation->folder)
		return kcost_fail(KCOST_SYSTEM, "%s; set TMPDIR to a writable folder",
				  error->message);
	if (kcost_invoker(&user, &group) && chown(simulation->folder, user, group))
		return kcost_fail(KCOST_SYSTEM, "cannot hand over %s: %m", simulation->folder);

	g_autofree char *counts = g_strdup_printf("%s=%s/%%p", output_option, simulation->folder);
	g_autofree char *log = g_strdup_printf("--log-file=%s/%%p.log", simulation->folder);

	g_strv_builder_addv(argv, (const char **)tool);
	json_array_foreach(valgrind_options, i, option)
		g_strv_builder_add(argv, json_string_value(option));
	g_strv_builder_add_many(argv, counts, log, "--", NULL);
	g_strv_builder_addv(argv, (const char **)command);
	simulation->argv = g_strv_builder_end(argv);
	simulation->begin_ns = kcost_raw_now_ns();
	return 0;
}

int simulation_prepare(char *const *command, const json_t *valgrind_options,
		       struct simulation *simulation)
{
	return prepare(valgrind, "--cachegrind-out-file", command, valgrind_options, simulation);
}

int simulation_prepare_prelude(char *const *command, struct simulation *simulation)
{
	static const char *const callgrind[] = { "valgrind",
						 "--tool=callgrind",
						 "--dump-before=execve",
						 "--vgdb=no",
						 "--child-silent-after-fork=yes",
						 NULL };

	return prepare(callgrind, "--callgrind-out-file", command, NULL, simulation);
}

static char **words_after(const char *text, const char *label)
{
	const char *start = g_strrstr(text, label);

	if (!start)
		return NULL;
	start += strlen(label);

	g_autofree char *line = g_strndup(start, strcspn(start, "\n"));

	return g_strsplit(g_strstrip(line), " ", -1);
}

static int add_profile(const char *path, json_int_t *totals)
{
	g_autofree char *text = NULL;

	KCOST_TRY(file_read(path, PROFILE_LIMIT, &text, NULL));

	g_auto(GStrv) events = words_after(text, "\nevents:");
	g_auto(GStrv) counts = words_after(text, "\nsummary:");

	if (!events || !counts || g_strv_length(events) != g_strv_length(counts))
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "cachegrind's counts are cut short; is %s full?",
				  g_get_tmp_dir());
	for (size_t event = 0; events[event]; event++)
		for (size_t i = 0; i < KCOST_COUNT(simulated); i++)
			if (g_strv_contains(simulated[i].events, events[event]))
				totals[i] += g_ascii_strtoll(counts[event], NULL, 10);
	return 0;
}

/*
 * valgrind greets each program that it starts, and is told to keep silent in a forked copy. The
 * name of each of a process's files starts with its pid.
 */
static bool was_greeted(const struct simulation *simulation, const char *file)
{
	g_autofree char *path =
		g_strdup_printf("%s/%.*s.log", simulation->folder, (int)strcspn(file, "."), file);
	g_autofree char *log = NULL;

	return g_file_get_contents(path, &log, NULL, NULL) && strstr(log, "== Command: ");
}

int simulation_count_prelude(const struct simulation *simulation, json_int_t *instructions)
{
	json_int_t totals[KCOST_COUNT(simulated)] = { 0 };
	g_autoptr(GDir) folder = g_dir_open(simulation->folder, 0, NULL);

	/* What is dumped before an exec is called PID.1, PID.2 and so on. */
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(simulation->folder, name, NULL);

		if (strchr(name, '.') && !g_str_has_suffix(name, ".log") &&
		    was_greeted(simulation, name))
			KCOST_TRY(add_profile(path, totals));
	}
	*instructions = totals[0];
	return 0;
}

int simulation_record(struct simulation *simulation, json_t *run)
{
	json_int_t totals[KCOST_COUNT(simulated)] = { 0 }, forked[KCOST_COUNT(simulated)] = { 0 };
	g_autoptr(GDir) folder = g_dir_open(simulation->folder, 0, NULL);

	json_object_set_new(run, "begin_ns", json_integer(simulation->begin_ns));
	json_object_set_new(run, "end_ns", json_integer(kcost_raw_now_ns()));
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(simulation->folder, name, NULL);

		if (!g_str_has_suffix(name, ".log"))
			KCOST_TRY(
				add_profile(path, was_greeted(simulation, name) ? totals : forked));
	}
	if (!totals[0])
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "cachegrind counted nothing; try the command under valgrind");
	for (size_t i = 0; i < KCOST_COUNT(simulated); i++)
		json_object_set_new(object_under(run, "readings"), simulated[i].column,
				    json_integer(totals[i]));
	simulation->forked_instructions = forked[0];
	if (forked[0])
		kcost_raw_flag(run, "forks-not-simulated");
	return 0;
}

void simulation_drop(json_t *run, const char *why)
{
	for (size_t i = 0; i < KCOST_COUNT(simulated); i++) {
		json_object_set_new(object_under(run, "readings"), simulated[i].column,
				    json_null());
		json_object_set_new(object_under(run, "dropped"), simulated[i].column,
				    json_string(why));
	}
}

void simulation_end(struct simulation *simulation)
{
	g_autofree char *name = KCOST_TAKE(simulation->folder);
	g_autoptr(GDir) folder = name ? g_dir_open(name, 0, NULL) : NULL;

	g_clear_pointer(&simulation->argv, g_strfreev);
	if (!folder)
		return;
	for (const char *file; (file = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(name, file, NULL);

		g_unlink(path);
	}
	g_rmdir(name);
}
