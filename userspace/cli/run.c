// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "base/files.h"
#include "cli/campaign.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "lib/save.h"
#include "measure/campaign/gate.h"
#include "measure/campaign/timing.h"
#include "measure/control/control.h"
#include "measure/host.h"
#include "measure/simulated.h"
#include "measure/stop.h"

enum {
	OPTION_NO_PROBES = 0x100,
	OPTION_COUNTERS,
	OPTION_PROFILE,
	OPTION_CONTROL,
	OPTION_NO_CONTROL
};

struct run_arguments {
	struct campaign_arguments campaign;
	const char *output, *profile, *control;
};

static const struct argp_option run_options[] = {
	{ "output", 'o', "R.json", 0, "Save the receipt" },
	{ "repeat", 'r', "COUNT", 0, "Repeats of each K, 2K, 4K triple (default: the campaign's)" },
	{ "no-probes", OPTION_NO_PROBES, NULL, 0, "Use neither the probes nor the module" },
	{ "counters", OPTION_COUNTERS, "KIND", 0,
	  "measured (the default), or simulated to take the user columns from cachegrind" },
	{ "profile", OPTION_PROFILE, "P.json", 0,
	  "The host profile (default: the campaign's, or else the shipped one)" },
	{ "interrupt-control", OPTION_CONTROL, "R.json", 0,
	  "Take the interrupt control from a receipt of this host and boot" },
	{ "no-interrupt-control", OPTION_NO_CONTROL, NULL, 0,
	  "Leave out the interrupt control, which otherwise runs where there is a PMU" },
	{ 0 },
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct run_arguments *arguments = state->input;
	struct campaign_options *options = &arguments->campaign.options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->campaign;
		return 0;
	case 'o':
		arguments->output = text;
		return 0;
	case 'r':
		options->repeats = option_integer(state, "--repeat", text, 1, REPEATS_MAX);
		return 0;
	case OPTION_NO_PROBES:
		options->no_probes = true;
		return 0;
	case OPTION_COUNTERS:
		options->simulated = option_counters(state, text);
		return 0;
	case OPTION_PROFILE:
		arguments->profile = text;
		return 0;
	case OPTION_CONTROL:
		arguments->control = text;
		return 0;
	case OPTION_NO_CONTROL:
		options->no_control = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = run_options,
	.parser = parse_option,
	.args_doc = "[CAMPAIGN.json]",
	.doc = "Gates a campaign, measures each of its cells at K, 2K and 4K, and prints the "
	       "receipt's tables. The default is the reference campaign.\v"
	       "Exit status: 0 all holds, 1 a gate or a row failed, 2 bad usage or input.\n\n"
	       "Examples:\n"
	       "  kcost run -o receipt.json\n"
	       "  kcost run --rows ref-c,ref-go --n 8 --counters simulated",
	.children = campaign_parsers,
};

/* Hands over whatever was measured, however the measuring ended. */
static int deliver_runs(json_t *raw, const char *output, int status)
{
	if (json_array_size(value_at(raw, "runs"))) {
		KCOST_TRY(deliver(raw, output, stdout, NULL));
		fflush(stdout);
		if (!output)
			say("nothing was saved; -o R.json saves the receipt");
	}
	return status;
}

/* The profile and its document join the campaign's inputs, which no receipt may replace. */
static int take_profile(const char *given, struct campaign *campaign, json_t *raw)
{
	const char *named = text_at(campaign->file, "profile");
	char *path = given   ? g_strdup(given)
		     : named ? path_from(campaign->folder, named)
			     : host_shipped_profile();
	json_t *profile;

	g_ptr_array_add(campaign->inputs, path);
	KCOST_TRY(host_profile_load(path, &profile));
	if (value_at(profile, "file.document"))
		g_ptr_array_add(campaign->inputs, host_document_path(path, profile));
	return json_object_set_new(raw, "profile", profile);
}

static int run(const struct run_arguments *arguments, json_t *raw)
{
	const struct campaign_options *options = &arguments->campaign.options;
	CAMPAIGN_AUTO struct campaign campaign = { 0 };

	KCOST_TRY(campaign_open(&arguments->campaign, &campaign));
	KCOST_TRY(file_spare_input(arguments->control, arguments->output));
	KCOST_TRY(take_profile(arguments->profile, &campaign, raw));
	if (arguments->output) {
		KCOST_TRY(campaign_check_output(&campaign, arguments->output));
		KCOST_TRY(kcost_save_check(arguments->output));
	}
	if (arguments->control)
		KCOST_TRY(control_take(arguments->control, raw));
	KCOST_TRY(stop_guard());
	if (options->simulated)
		KCOST_TRY(simulated_require(raw));
	KCOST_TRY(campaign_gate(&campaign, options, raw));
	return deliver_runs(raw, arguments->output, campaign_measure(&campaign, options, raw));
}

int cmd_run(int argc, char **argv)
{
	struct run_arguments arguments = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	json_auto_t *raw = kcost_raw_new("campaign");

	return campaign_conclude(raw, run(&arguments, raw));
}
