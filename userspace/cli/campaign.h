/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_CLI_CAMPAIGN_H
#define KCOST_CLI_CAMPAIGN_H

#include "cli/cli.h"
#include "measure/campaign/campaign.h"
#include "measure/campaign/options.h"

/* What `gate` and `run` share. */
struct campaign_arguments {
	const char *path, *rows, *n;
	struct campaign_options options;
};

/* A child parser, whose input is a struct campaign_arguments. */
extern const struct argp_child campaign_parsers[];

/* Loads the campaign that was named, or the reference one, and narrows it as asked. */
int campaign_open(const struct campaign_arguments *arguments, struct campaign *campaign);

/* Says which rows were left out or failed, and returns the exit status for the whole command. */
int campaign_conclude(const json_t *raw, int status);

#endif
