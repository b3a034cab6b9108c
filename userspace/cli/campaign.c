// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <sys/sysinfo.h>

#include "base/document.h"
#include "base/places.h"
#include "cli/campaign.h"
#include "lib/error.h"

#define TIMEOUT_DEFAULT_S 60
#define TIMEOUT_MAX_S (8L * 3600)

enum {
	OPTION_ROWS = 0x200,
	OPTION_N,
	OPTION_TIMEOUT,
	OPTION_UNREVIEWED
};

static const struct argp_option shared_options[] = {
	{ "rows", OPTION_ROWS, "A,B", 0, "Only these rows" },
	{ "n", OPTION_N, "8,32", 0, "Only these context counts" },
	{ "cpu", 'C', "CPU", 0, "The CPU for rows that name none" },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0,
	  "How long a row may take over one reply (default 60); a build or census gets 60 times "
	  "that" },
	{ "unreviewed", OPTION_UNREVIEWED, NULL, 0,
	  "Go on with a subject whose source, features or toolchain are not the reviewed ones" },
	{ 0 },
};

static void say_building(const char *row)
{
	say("building %s", row);
}

static error_t parse_shared(int key, char *text, struct argp_state *state)
{
	struct campaign_arguments *arguments = state->input;
	struct campaign_options *options = &arguments->options;

	switch (key) {
	case ARGP_KEY_INIT:
		options->timeout_ms = TIMEOUT_DEFAULT_S * 1000;
		options->cpu = -1;
		options->building = say_building;
		options->progress = show_progress;
		return 0;
	case OPTION_ROWS:
		arguments->rows = text;
		return 0;
	case OPTION_N:
		arguments->n = text;
		return 0;
	case 'C':
		options->cpu = option_integer(state, "--cpu", text, 0, get_nprocs_conf() - 1);
		return 0;
	case OPTION_TIMEOUT:
		options->timeout_ms =
			1000 * option_integer(state, "--timeout", text, 1, TIMEOUT_MAX_S);
		return 0;
	case OPTION_UNREVIEWED:
		options->unreviewed = true;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->path)
			argp_error(state, "give one campaign file at most");
		arguments->path = text;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp shared_parser = { shared_options, parse_shared };

const struct argp_child campaign_parsers[] = { { &shared_parser }, { 0 } };

int campaign_open(const struct campaign_arguments *arguments, struct campaign *campaign)
{
	g_autofree char *reference = shipped_path("vectors/reference.json");

	KCOST_TRY(campaign_load(arguments->path ?: reference, campaign));
	return campaign_select(campaign, arguments->rows, arguments->n);
}

int campaign_conclude(const json_t *raw, int status)
{
	const json_t *row;
	bool failed = false;
	size_t i;

	json_array_foreach(value_at(raw, "rows"), i, row) {
		if (text_at(row, "skipped"))
			say("row %s is left out: %s", text_at(row, "name"),
			    text_at(row, "skipped"));
		if (text_at(row, "error")) {
			say("row %s: %s", text_at(row, "name"), text_at(row, "error"));
			failed = true;
		}
	}
	return status == 0 && failed ? EXIT_FINDING : conclude(status);
}
