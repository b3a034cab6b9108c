// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "receipt/comparison.h"
#include "receipt/receipt.h"
#include "report/comparison.h"

enum {
	OPTION_LIMIT = 256,
	OPTION_JUDGE,
	OPTION_FORMAT
};

struct request {
	const char *paths[2], *judge, *format;
	double limit; /* NaN for none */
};

static const struct argp_option options[] = {
	{ "fail-above", OPTION_LIMIT, "PERCENT", 0,
	  "exit with 1 if a cost is shown to be higher, by more than this" },
	{ "judge", OPTION_JUDGE, "A,B", 0,
	  "the counters that --fail-above looks at (default: instructions, cycles, cpu_ns and "
	  "wall_ns; simulated, instructions alone)" },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (default), md or json" },
	{ 0 }
};

static double option_percent(struct argp_state *state, const char *text)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
		argp_error(state, "--fail-above takes a percentage of 0 or more, such as 2.5");
	return percent;
}

static void check_request(struct argp_state *state, const struct request *request)
{
	if (!request->paths[1])
		argp_error(state, "give two receipts: the baseline, then the new one");
	if (request->judge && isnan(request->limit))
		argp_error(state, "--judge goes with --fail-above");
	if (!g_strv_contains((const char *[]){ "text", "md", "json", NULL }, request->format))
		argp_error(state, "--format takes text, md or json");
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == OPTION_LIMIT)
		request->limit = option_percent(state, argument);
	else if (key == OPTION_JUDGE)
		request->judge = argument;
	else if (key == OPTION_FORMAT)
		request->format = argument;
	else if (key == ARGP_KEY_ARG && state->arg_num < 2)
		request->paths[state->arg_num] = argument;
	else if (key == ARGP_KEY_END)
		check_request(state, request);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static int print_comparison(const struct request *request, const json_t *comparison)
{
	if (!strcmp(request->format, "json")) {
		json_dumpf(comparison, stdout, JSON_INDENT(1) | JSON_ENSURE_ASCII);
		putchar('\n');
		return 0;
	}

	g_autoptr(page_t) page = page_new();

	page_title(page, "%s -> %s", request->paths[0], request->paths[1]);
	comparison_show(page, comparison);
	return page_write(page, stdout,
			  strcmp(request->format, "md") ? REPORT_TEXT : REPORT_MARKDOWN);
}

/* Status 1 is kept for a cost that rose, so a receipt that fails verification is bad input. */
static int load(const char *path, json_t **receipt)
{
	KCOST_TRY(receipt_load(path, receipt));
	return receipt_check_figures(*receipt, path) ? KCOST_BAD_INPUT : 0;
}

static int compare(const struct request *request, bool *exceeded)
{
	g_auto(GStrv) counters = request->judge ? g_strsplit(request->judge, ",", -1) : NULL;
	json_auto_t *before = NULL, *after = NULL, *comparison = NULL;
	int limited = 0;

	KCOST_TRY(load(request->paths[0], &before));
	KCOST_TRY(load(request->paths[1], &after));
	KCOST_TRY(comparison_make(before, after, &comparison));
	if (!isnan(request->limit))
		limited = comparison_limit(comparison, request->limit, (const char **)counters);
	if (limited)
		json_object_del(comparison, "failures");
	KCOST_TRY(print_comparison(request, comparison));
	*exceeded = json_array_size(value_at(comparison, "failures"));
	return limited;
}

int cmd_compare(int argc, char **argv)
{
	static const struct argp parser = {
		options, parse, "BEFORE.json AFTER.json",
		"Shows how each cost changed between two receipts of one kind, "
		"with an interval that allows for drift between runs.\v"
		"Exit status: 0 within the limit, 1 past it, "
		"2 bad usage or input, or nothing to judge.\n\n"
		"Examples:\n"
		"  kcost compare main.json branch.json\n"
		"  kcost compare main.json branch.json --fail-above 2 --judge instructions,syscalls"
	};
	struct request request = { .format = "text", .limit = NAN };
	bool exceeded = false;

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	return conclude(compare(&request, &exceeded)) ?: exceeded ? EXIT_FINDING : 0;
}
