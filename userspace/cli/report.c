// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/report.h"

#include <glib.h>
#include <string.h>

#include "base/files.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "lib/save.h"
#include "lib/scope.h"
#include "receipt/receipt.h"

enum {
	OPTION_FULL = 256
};

struct request {
	const char *receipt, *output, *format_name;
	enum report_format format;
	bool full;
};

static bool format_named(const char *name, enum report_format *format)
{
	static const struct {
		const char *name;
		enum report_format format;
	} formats[] = { { "text", REPORT_TEXT },	 { "md", REPORT_MARKDOWN },
			{ "markdown", REPORT_MARKDOWN }, { "html", REPORT_HTML },
			{ "htm", REPORT_HTML },		 { "csv", REPORT_CSV } };

	for (size_t i = 0; i < KCOST_COUNT(formats); i++)
		if (!g_ascii_strcasecmp(name, formats[i].name)) {
			*format = formats[i].format;
			return true;
		}
	return false;
}

static void settle_format(struct argp_state *state, struct request *request)
{
	const char *dot = request->output ? strrchr(request->output, '.') : NULL;

	if (request->format_name && !format_named(request->format_name, &request->format))
		argp_error(state, "--format takes text, md, html or csv");
	if (!request->format_name && dot)
		format_named(dot + 1, &request->format);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case 'f':
		request->format_name = text;
		return 0;
	case 'o':
		request->output = strcmp(text, "-") ? text : NULL;
		return 0;
	case OPTION_FULL:
		request->full = true;
		return 0;
	case ARGP_KEY_ARG:
		if (request->receipt)
			argp_error(state, "give one receipt; `kcost compare` takes two");
		request->receipt = text;
		return 0;
	case ARGP_KEY_END:
		if (!request->receipt)
			argp_error(state,
				   "name a receipt, such as one from `kcost stat -o R.json`");
		settle_format(state, request);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int write_to(FILE *out, const json_t *receipt, const struct request *request)
{
	return (request->full ? report_write_full : report_write)(out, receipt, request->format);
}

static int save(const json_t *receipt, const struct request *request)
{
	KCOST_AUTO_FREE char *text = NULL;
	size_t size;

	KCOST_TRY(file_spare_input(request->receipt, request->output));

	KCOST_AUTO_FILE FILE *out = open_memstream(&text, &size);

	if (!out)
		return kcost_fail(KCOST_SYSTEM, "cannot hold the report: %m");
	KCOST_TRY(write_to(out, receipt, request));
	return kcost_save(request->output, text, size);
}

static int report(const struct request *request)
{
	json_auto_t *receipt = NULL;

	KCOST_TRY(receipt_load(request->receipt, &receipt));
	KCOST_TRY(receipt_check_figures(receipt, request->receipt));
	return request->output ? save(receipt, request) : write_to(stdout, receipt, request);
}

int cmd_report(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "format", 'f', "FORMAT", 0,
		  "text, md, html or csv (default: by the ending of -o's file, or else text)" },
		{ "output", 'o', "FILE", 0, "write to FILE, not to standard output" },
		{ "full", OPTION_FULL, NULL, 0,
		  "every column, gate and source; in CSV, every reading. HTML is always full" },
		{ 0 },
	};
	static const struct argp parser = {
		options, parse_option, "RECEIPT.json",
		"Print a receipt as text, Markdown, tidy CSV or one self-contained HTML page.\v"
		"The figures are checked against the raw readings first. If they do not follow, "
		"nothing is printed and the exit status is 1. The HTML page has plots where "
		"gnuplot is installed.\n\n"
		"Examples:\n"
		"  kcost report receipt.json\n"
		"  kcost report receipt.json -o receipt.html\n"
		"  kcost report receipt.json --format csv --full"
	};
	struct request request = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	return conclude(report(&request));
}
