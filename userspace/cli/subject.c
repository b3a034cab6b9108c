// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "cli/subject.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "lib/save.h"
#include "measure/control/control.h"
#include "measure/cpus.h"
#include "measure/stop.h"

#define MOST_REPEATS 10000

enum {
	NO_PROBES = 0x200,
	INTERRUPT_CONTROL
};

static const struct argp_option shared_options[] = {
	{ "output", 'o', "R.json", 0, "Save the receipt" },
	{ "repeat", 'r', "N", 0, "Repeat N times" },
	{ "cpu", 'C', "LIST", 0, "Pin the command to these CPUs, such as 3 or 2-5" },
	{ "event", 'e', "NAMES", 0, "Also count these events, named as libpfm4 names them" },
	{ "no-probes", NO_PROBES, NULL, 0, "Use neither the eBPF probes nor the module" },
	{ "interrupt-control", INTERRUPT_CONTROL, "C.json", 0,
	  "Use this host's receipt from `kcost control` to print instructions less interrupts "
	  "too" },
	{ 0 },
};

static void add_events(struct subject_options *options, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	if (!options->events)
		options->events = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	for (char **name = names; *name; name++)
		g_ptr_array_add(options->events, g_strdup(g_strstrip(*name)));
	options->meter.extra_events = (const char *const *)options->events->pdata;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct subject_options *options = state->input;

	switch (key) {
	case 'o':
		options->output = argument;
		return 0;
	case 'r':
		options->repeats = option_integer(state, "--repeat", argument, 1, MOST_REPEATS);
		return 0;
	case 'C':
		if (cpus_parse(argument, &options->cpus) || cpus_check(&options->cpus))
			argp_error(state, "%s", text_visible(kcost_error()));
		options->command.process.cpus = &options->cpus;
		return 0;
	case 'e':
		add_events(options, argument);
		return 0;
	case NO_PROBES:
		options->meter.no_probes = true;
		return 0;
	case INTERRUPT_CONTROL:
		options->interrupt_control = argument;
		return 0;
	case ARGP_KEY_ARGS:
		options->words = state->argv + state->next;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name the command to measure, after --");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp subject_argp = { shared_options, parse };

int subject_prepare(struct subject_options *options, const char *kind)
{
	bool needs_host = options->output || options->interrupt_control;

	KCOST_TRY(file_spare_input(options->interrupt_control, options->output));
	if (options->output)
		KCOST_TRY(kcost_save_check(options->output));
	KCOST_TRY(stop_guard());
	options->raw = needs_host ? kcost_raw_new(kind) : kcost_raw_unsaved(kind);
	if (options->interrupt_control)
		KCOST_TRY(control_take(options->interrupt_control, options->raw));
	options->meter.whole_process = !options->command.remote;
	KCOST_TRY(kcost_meter_open(&options->meter, &options->command.meter));
	if (options->command.process.cpus)
		cpus_avoid(options->command.process.cpus);
	return 0;
}

void subject_release(struct subject_options *options)
{
	g_clear_pointer(&options->command.meter, kcost_meter_close);
	g_clear_pointer(&options->events, g_ptr_array_unref);
	json_decref(options->raw);
}
