// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>

#include "base/document.h"
#include "base/files.h"
#include "cli/cli.h"
#include "cli/signature.h"
#include "lib/error.h"
#include "lib/save.h"
#include "receipt/receipt.h"

struct request {
	const char *path, *key, *output;
	bool replace;
};

static const struct argp_option options[] = {
	{ "key", 'k', "FILE", 0, "an SSH private key, or the public half of one in ssh-agent" },
	{ "output", 'o', "FILE", 0, "write the signed receipt here, and leave the original" },
	{ "replace", 'r', NULL, 0, "replace a signature that is already there" },
	{ 0 }
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == 'k')
		request->key = argument;
	else if (key == 'o')
		request->output = argument;
	else if (key == 'r')
		request->replace = true;
	else if (key == ARGP_KEY_ARG && !request->path)
		request->path = argument;
	else if (key == ARGP_KEY_END && (!request->path || !request->key))
		argp_error(state, "give a receipt, and a key with --key");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int sign(const struct request *request)
{
	const char *output = request->output ?: request->path;
	g_autofree char *public_key = g_strconcat(request->key, ".pub", NULL);
	json_auto_t *receipt = NULL;

	KCOST_TRY(receipt_load(request->path, &receipt));
	KCOST_TRY(receipt_check_figures(receipt, request->path));
	if (value_at(receipt, "signature") && !request->replace && !request->output)
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s is signed already; give --replace, or -o for a copy",
				  request->path);
	KCOST_TRY(file_spare_input(request->key, output));
	KCOST_TRY(file_spare_input(public_key, output));
	KCOST_TRY(kcost_save_check(output));
	KCOST_TRY(signature_add(receipt, request->key));
	KCOST_TRY(kcost_save_json(output, receipt));
	say("signed %s", output);
	return 0;
}

int cmd_sign(int argc, char **argv)
{
	static const struct argp parser = {
		options, parse, "RECEIPT.json",
		"Signs a receipt's readings with an SSH key. Reformatting the file does not break "
		"the signature.\v"
		"Example:\n"
		"  kcost sign receipt.json --key ~/.ssh/id_ed25519"
	};
	struct request request = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	return conclude(sign(&request));
}
