// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>

#include "base/document.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "lib/save.h"
#include "measure/control/control.h"
#include "measure/cpus.h"
#include "measure/stop.h"

enum {
	RATES = 0x100,
	RUN_MS,
	COUNT_KERNEL,
	NO_PROBES,
	FROM
};

struct request {
	struct control_options live;
	bool has_live_option;
	const char *output, *observations;
};

static const struct argp_option control_options[] = {
	{ "output", 'o', "R.json", 0, "Save the receipt" },
	{ "from", FROM, "FILE", 0, "Measure nothing: analyse observations made elsewhere" },
	{ "rates", RATES, "HZ,...", 0,
	  "Inject at these rates, and at none (default: 1000,2000,5000,10000,20000)" },
	{ "repeat", 'r', "N", 0, "Run N times at each rate (default: 5)" },
	{ "run-ms", RUN_MS, "MS", 0,
	  "Size the loop to MS milliseconds (default: 50; more at low rates)" },
	{ "cpu", 'C', "CPU", 0, "Run on this CPU (default: an isolated one, or the last)" },
	{ "count-kernel", COUNT_KERNEL, NULL, 0,
	  "Count the kernel domain too, to show that an effect can be seen" },
	{ "no-probes", NO_PROBES, NULL, 0, "Use neither eBPF nor the module" },
	{ 0 },
};

static void add_rate(struct argp_state *state, unsigned int rate_hz, struct control_options *live)
{
	for (size_t i = 0; i < live->rate_count; i++)
		if (live->rates_hz[i] == rate_hz)
			argp_error(state, "--rates lists %u twice; --repeat adds runs", rate_hz);
	if (live->rate_count == CONTROL_MAX_RATES)
		argp_error(state, "--rates takes at most %d rates", CONTROL_MAX_RATES);
	live->rates_hz[live->rate_count++] = rate_hz;
}

static void parse_rates(struct argp_state *state, const char *list, struct control_options *live)
{
	g_auto(GStrv) rates = g_strsplit(list, ",", -1);

	for (char **rate = rates; *rate; rate++) {
		long rate_hz =
			option_integer(state, "--rates", g_strstrip(*rate), 0, CONTROL_MAX_RATE_HZ);

		if (rate_hz)
			add_rate(state, rate_hz, live);
	}
	if (!live->rate_count)
		argp_error(state,
			   "--rates needs a rate above 0; no injection is always among them");
}

static error_t parse_live(int key, char *argument, struct argp_state *state,
			  struct control_options *live)
{
	switch (key) {
	case RATES:
		parse_rates(state, argument, live);
		return 0;
	case 'r':
		live->repeats = option_integer(state, "--repeat", argument, 3, 100);
		return 0;
	case RUN_MS:
		live->run_ms = option_integer(state, "--run-ms", argument, 1, 10000);
		return 0;
	case 'C':
		live->cpu = option_integer(state, "--cpu", argument, 0, CPU_SETSIZE - 1);
		return 0;
	case COUNT_KERNEL:
		live->count_kernel = true;
		return 0;
	case NO_PROBES:
		live->no_probes = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case 'o':
		request->output = argument;
		return 0;
	case FROM:
		request->observations = argument;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (request->observations && request->has_live_option)
			argp_error(state, "--from measures nothing, so only -o goes with it");
		return 0;
	default:
		if (parse_live(key, argument, state, &request->live))
			return ARGP_ERR_UNKNOWN;
		request->has_live_option = true;
		return 0;
	}
}

static const struct argp control_argp = {
	control_options,
	parse,
	NULL,
	"Measure what an interrupt adds to the user-domain counters: the control of F-KC-6.\v"
	"A loop with known counts runs under injected interrupts, and each counter is "
	"regressed on the interrupts observed. A probe then reads the counter inside each "
	"interrupt, to tell its delivery from its return. Every verdict is a result, "
	"and exits with 0.\n\n"
	"Examples:\n"
	"  sudo kcost control -o control.json\n"
	"  kcost control --rates 500,1000,2000,4000\n"
	"  kcost control --from observations.json",
};

static int import(const struct request *request, json_t *raw)
{
	KCOST_TRY(file_spare_input(request->observations, request->output));
	KCOST_TRY(control_import(request->observations, raw));
	return deliver(raw, request->output, stdout, NULL);
}

static int measure(const struct request *request, json_t *raw)
{
	KCOST_TRY(stop_guard());

	int status = control_run(&request->live, raw);

	if (status < 0)
		json_object_set_new(raw, "interrupted", text_json(kcost_error()));
	if (json_array_size(value_at(raw, "control.runs")))
		KCOST_TRY(deliver(raw, request->output, stdout, NULL));
	return status;
}

static int run(const struct request *request)
{
	if (request->output)
		KCOST_TRY(kcost_save_check(request->output));

	json_auto_t *raw = kcost_raw_new("control");

	return request->observations ? import(request, raw) : measure(request, raw);
}

int cmd_control(int argc, char **argv)
{
	struct request request = { .live = { .cpu = cpus_default(), .progress = show_progress } };

	argp_parse(&control_argp, argc, argv, 0, NULL, &request);
	return conclude(run(&request));
}
