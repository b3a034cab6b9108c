// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

#include "base/document.h"
#include "base/text.h"
#include "cli/campaign.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "measure/campaign/gate.h"
#include "measure/campaign/subject.h"
#include "measure/stop.h"
#include "receipt/rules.h"

static const struct argp parser = {
	.args_doc = "[CAMPAIGN.json]",
	.doc = "Builds a campaign's rows, runs its census, and checks every row and mutant against "
	       "the vector file. It times nothing. The default is the reference campaign.\v"
	       "Exit status: 0 all holds, 1 a gate failed, 2 bad usage or input.\n\n"
	       "Examples:\n"
	       "  kcost gate\n"
	       "  kcost gate my-campaign.json --rows my-row",
	.children = campaign_parsers,
};

__attribute__((format(printf, 1, 2))) static void print_line(const char *format, ...)
{
	g_autofree char *line = TEXT_FORMATTED(format);

	g_autofree char *visible = text_visible(line);

	puts(visible);
}

static void print_census(const json_t *raw)
{
	json_t *census = value_at(raw, "census"), *battery;
	json_int_t checks = 0, held = 0;
	const char *name;

	json_object_foreach(value_at(census, "batteries"), name, battery) {
		checks += integer_at(battery, "checks");
		held += integer_at(battery, "held");
	}
	if (census)
		print_line("census of %s at %.12s%s: %lld of %lld witnesses held, in %zu batteries",
			   text_at(raw, "campaign.file.subject.name"), subject_revision(census),
			   true_at(census, "dirty") ? " (dirty)" : "", held, checks,
			   json_object_size(value_at(census, "batteries")));
}

static char *describe_pass(const json_t *gate)
{
	GString *text = g_string_new(NULL);
	const char *rule, *separator = "; UNCHECKED: ";
	json_t *state;

	g_string_printf(text, "%lld ops", integer_at(gate, "ops"));
	json_object_foreach(value_at(gate, "rules"), rule, state) {
		if (!strcmp(json_string_value(state), "held"))
			continue;
		g_string_append_printf(text, "%s%s", separator, rule);
		separator = ", ";
	}
	return g_string_free(text, false);
}

static void print_gate(const json_t *gate)
{
	const json_t *failure = value_at(gate, "failure");
	const char *mutant = text_at(gate, "mutant"), *verdict;
	g_autofree char *build = NULL, *detail = NULL;

	if (mutant)
		build = g_strdup_printf("mutant %s", mutant);
	else
		build = value_at(gate, "n") ? g_strdup_printf("n = %lld", integer_at(gate, "n"))
					    : g_strdup("every n");
	if (!failure) {
		verdict = mutant ? "SURVIVED" : "passed";
		detail = describe_pass(gate);
	} else if (value_at(failure, "error")) {
		verdict = "BROKE";
		detail = g_strdup_printf("after %lld ops", integer_at(gate, "ops"));
	} else {
		verdict = mutant ? "caught" : "FAILED";
		detail = g_strdup_printf("%s, op %lld: %s differs", text_at(failure, "vector"),
					 integer_at(failure, "op"), text_at(failure, "field"));
	}
	print_line("  %-29s %-8s %s", build, verdict, detail);
}

static void print_row(const json_t *row, const json_t *gates)
{
	const char *name = text_at(row, "name"), *version = text_at(row, "toolchain.version");
	const json_t *gate;
	size_t i;

	if (!version)
		return;
	print_line("%s: %s", name, version);
	if (!strstr(version, text_at(row, "toolchain.expected")))
		print_line("  not the expected toolchain, \"%s\"",
			   text_at(row, "toolchain.expected"));
	json_array_foreach(gates, i, gate)
		if (!strcmp(text_at(gate, "row"), name))
			print_gate(gate);
}

static void print_gates(const json_t *raw)
{
	const json_t *gates = value_at(raw, "gates"), *row;
	size_t i;

	print_census(raw);
	if (!json_array_size(gates))
		return;
	json_array_foreach(value_at(raw, "rows"), i, row)
		print_row(row, gates);
	for (const char *const *mutant = required_mutants; *mutant; mutant++)
		if (!find_by_text(gates, "mutant", *mutant))
			print_line(
				"mutant %s was tried in no row, and an admitted receipt needs it",
				*mutant);
	fflush(stdout);
}

static int gate(const struct campaign_arguments *arguments, json_t *raw)
{
	CAMPAIGN_AUTO struct campaign campaign = { 0 };

	KCOST_TRY(campaign_open(arguments, &campaign));
	KCOST_TRY(stop_guard());
	return campaign_gate(&campaign, &arguments->options, raw);
}

int cmd_gate(int argc, char **argv)
{
	struct campaign_arguments arguments = { 0 };

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	json_auto_t *raw = kcost_raw_new("campaign");
	int status = gate(&arguments, raw);

	print_gates(raw);
	return campaign_conclude(raw, status);
}
