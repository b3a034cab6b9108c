// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/stat.h"

#include <signal.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/schedule.h"
#include "measure/stop.h"

static int measure(void *context, json_t *run, bool simulated)
{
	struct stat_plan *plan = context;
	struct process process = { 0 };

	(void)simulated;
	KCOST_TRY(command_measure(&plan->command, run, &process));
	/* Among repeats, a run that was cut short is not a sample. */
	if (plan->repeats > 1)
		KCOST_TRY(stop_check());
	if (run && process.exit_status) {
		plan->exit_status = process.exit_status;
		plan->signal = process.signal;
	}
	return 0;
}

static void leave_out_pass(json_t *raw, int pass, int passes)
{
	const char *name;
	json_t *column;

	json_object_foreach(value_at(raw, "columns"), name, column) {
		if (integer_at(column, "pass") != pass)
			continue;
		json_object_del(column, "pass");
		json_object_set_new(column, "why",
				    json_string("the PMU cannot hold it beside the others"));
		json_object_set_new(
			column, "remedy",
			json_sprintf("give -r %d or more, and the repeats take turns", passes));
	}
}

/* A command may not be safe to run twice, so the passes share the repeats that were asked for. */
static void declare_schedule(json_t *raw, const struct stat_plan *plan)
{
	int passes = kcost_meter_passes(plan->command.meter);
	json_t *list = json_array();

	schedule_declare(raw, plan->repeats, 1);
	for (int pass = 0; pass < passes; pass++) {
		int repeats = (plan->repeats + passes - 1 - pass) / passes;

		if (repeats)
			json_array_append_new(list, json_pack("{s:i}", "repeats", repeats));
		else
			leave_out_pass(raw, pass, passes);
	}
	json_object_update_new(value_at(raw, "schedule"),
			       json_pack("{s:[i], s:o, s:i}", "scales", 1, "passes", list,
					 "warmups", plan->warmups));
}

int stat_measure(struct stat_plan *plan, json_t *raw)
{
	kcost_meter_describe(plan->command.meter, raw);
	command_declare(raw, &plan->command, 1);
	declare_schedule(raw, plan);
	for (int i = 0; i < plan->warmups; i++)
		KCOST_TRY(measure(plan, NULL, false));
	KCOST_TRY(
		schedule_run(raw, &(struct schedule_hooks){ .measure = measure, .context = plan }));
	/* Ctrl-C is how a lone run of a server is meant to end. Any other signal cut it short. */
	if (stop_signal() != SIGINT && stop_check())
		json_object_set_new(raw, "interrupted", text_json(kcost_error()));
	return 0;
}
