// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/host.h"

#include <unistd.h>

#include "base/document.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "lib/meter.h"
#include "lib/raw.h"
#include "measure/cpus.h"
#include "receipt/profile.h"
#include "report/host.h"

enum {
	OPTION_PROFILE = 0x100,
	OPTION_ROOT
};

struct host_arguments {
	const char *profile, *cpus, *root;
};

static const struct argp_option host_options[] = {
	{ "profile", OPTION_PROFILE, "P.json", 0, "The profile (default: the shipped one)" },
	{ "cpu", 'C', "LIST", 0,
	  "The CPUs that will be measured, such as 2,4-5 (default: the one that kcost would "
	  "pick)" },
	{ "root", OPTION_ROOT, "FOLDER", 0,
	  "Judge FOLDER/sys and FOLDER/proc instead of this machine; it needs --cpu" },
	{ 0 },
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct host_arguments *arguments = state->input;

	switch (key) {
	case OPTION_PROFILE:
		arguments->profile = text;
		return 0;
	case 'C':
		arguments->cpus = text;
		return 0;
	case OPTION_ROOT:
		if (!g_file_test(text, G_FILE_TEST_IS_DIR))
			argp_error(state, "--root must name a folder");
		arguments->root = text;
		return 0;
	case ARGP_KEY_END:
		if (arguments->root && !arguments->cpus)
			argp_error(state, "--root needs --cpu");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = host_options,
	.parser = parse_option,
	.doc = "Says what this machine can measure, which requirements of the host profile it "
	       "fails, and how to fix each. It changes nothing.\v"
	       "Exit status: 0 the profile holds, 1 it does not, 2 bad usage or input.\n\n"
	       "Examples:\n"
	       "  sudo kcost host\n"
	       "  kcost host --profile lab.json --cpu 2,3",
};

static int choose_cpus(const struct host_arguments *arguments, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	if (arguments->cpus)
		KCOST_TRY(cpus_parse(arguments->cpus, cpus));
	else
		CPU_SET(cpus_default(), cpus);
	return arguments->root ? 0 : cpus_check(cpus);
}

/* By opening what a campaign would. */
static int show_abilities(struct page *page, json_t *raw)
{
	struct kcost_meter *meter;

	KCOST_TRY(kcost_meter_open(&(struct kcost_meter_options){ 0 }, &meter));
	kcost_meter_describe(meter, raw);
	kcost_meter_close(meter);
	report_host_abilities(page, raw, geteuid() ? "not root" : "root");
	return 0;
}

static int examine(const struct host_arguments *arguments, bool *fit)
{
	json_auto_t *raw = kcost_raw_new("host"), *profile = NULL;
	g_autofree char *shipped = host_shipped_profile();
	g_autoptr(page_t) page = page_new();
	cpu_set_t cpus;

	KCOST_TRY(host_profile_load(arguments->profile ?: shipped, &profile));
	KCOST_TRY(choose_cpus(arguments, &cpus));

	/* First, because loading and unloading the probes would count as load. */
	json_t *facts = host_facts(arguments->root ?: HOST_LIVE, &cpus, profile, true);

	json_object_set_new(profile, "start", facts);

	json_auto_t *findings = profile_judge(value_at(profile, "file"), facts);
	g_autofree char *unmet = profile_unmet(findings);

	*fit = !unmet;
	if (arguments->root)
		page_fact(page, "Host", TONE_WARNING, "the files in %s, not this machine",
			  arguments->root);
	else
		KCOST_TRY(show_abilities(page, raw));
	report_host_fitness(page, profile);
	return page_write(page, stdout, REPORT_TEXT);
}

int cmd_host(int argc, char **argv)
{
	struct host_arguments arguments = { 0 };
	bool fit = false;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	return conclude(examine(&arguments, &fit)) ?: (fit ? 0 : EXIT_FINDING);
}
