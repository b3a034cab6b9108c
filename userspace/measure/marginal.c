// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/marginal.h"

#include <glib.h>
#include <stdlib.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/pilot.h"
#include "measure/schedule.h"
#include "measure/simulated.h"
#include "measure/stop.h"

#define HASH_SEED "PYTHONHASHSEED"
#define WORK_AT_K_S 0.025
/* cachegrind is some fifty times slower, and has no noise to outlast. */
#define SIMULATED_WORK_AT_K_S 0.006

struct subject {
	const struct marginal_plan *plan;
	char *const *words;
	const char *row;
	int repeat;
	bool simulated_before;
	json_int_t forked_instructions, prelude_instructions;
};

static char **with_iters(char *const *words, json_int_t iters)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *count = g_strdup_printf("%lld", iters);

	for (; *words; words++) {
		g_autoptr(GString) word = g_string_new(*words);

		g_string_replace(word, ITERS_PLACEHOLDER, count, 0);
		g_strv_builder_add(argv, word->str);
	}
	return g_strv_builder_end(argv);
}

/*
 * Python draws a hash seed at each start, and that alone moves a loop's cost by several percent. A
 * triple shares one, so that its points are of the same program; repeats differ, so that no one
 * seed sets the price.
 */
static bool seeds_hashes(void)
{
	return !getenv(HASH_SEED);
}

static int run_to_success(const struct subject *subject, char *const *argv, json_int_t iters,
			  json_t *run)
{
	struct command command = subject->plan->shared;
	struct process process = { 0 };
	json_auto_t *seed = json_pack("{s:o}", HASH_SEED, json_sprintf("%d", subject->repeat + 1));

	command.process.argv = argv;
	command.process.environment = seeds_hashes() ? seed : NULL;
	KCOST_TRY(command_measure(&command, run, &process));
	if (process_check_exit(&process))
		return kcost_fail(KCOST_SUBJECT_FAILED, "at %s = %lld, %s", ITERS_PLACEHOLDER,
				  iters, kcost_error());
	if (process.left_behind)
		return kcost_fail(
			KCOST_SUBJECT_FAILED,
			"it exited with processes still running, which kcost ended; their "
			"work would be missed, so make it wait for them");
	return 0;
}

static int time_once(void *context, json_int_t iters, double *seconds)
{
	const struct subject *subject = context;
	g_auto(GStrv) argv = with_iters(subject->words, iters);
	gint64 start_us = g_get_monotonic_time();

	KCOST_TRY(run_to_success(subject, argv, iters, NULL));
	*seconds = (g_get_monotonic_time() - start_us) / 1e6;
	return 0;
}

/* A wrapper such as env costs about the same at every size, so leaving it out is harmless. */
static int check_prelude(struct subject *subject, char *const *argv, json_t *run)
{
	SIMULATION_AUTO struct simulation prelude = { 0 };
	json_int_t before = subject->prelude_instructions;

	KCOST_TRY(simulation_prepare_prelude(argv, &prelude));
	KCOST_TRY(run_to_success(subject, prelude.argv, integer_at(run, "iters"), NULL));
	KCOST_TRY(simulation_count_prelude(&prelude, &subject->prelude_instructions));
	if (before && llabs(subject->prelude_instructions - before) > before / 200)
		simulation_drop(run, "some of the work comes before an exec, at which cachegrind "
				     "forgets its counts");
	return 0;
}

static int simulate(struct subject *subject, char *const *argv, json_t *run)
{
	SIMULATION_AUTO struct simulation simulation = { 0 };

	KCOST_TRY(simulation_prepare(argv, NULL, &simulation));
	KCOST_TRY(run_to_success(subject, simulation.argv, integer_at(run, "iters"), NULL));
	KCOST_TRY(simulation_record(&simulation, run));

	/* A wrapper script's subshells cost the same at every size, so may be left out. */
	json_int_t change = llabs(simulation.forked_instructions - subject->forked_instructions);

	if (subject->simulated_before && change > subject->forked_instructions / 1000)
		simulation_drop(run, "the work is in children that fork without exec, which "
				     "cachegrind cannot count apart from their parent");
	/* cachegrind leaves no trace of a program that execs itself, so each is tried once. */
	if (!subject->simulated_before || subject->prelude_instructions)
		KCOST_TRY(check_prelude(subject, argv, run));
	subject->simulated_before = true;
	subject->forked_instructions = simulation.forked_instructions;
	return 0;
}

static int measure(void *context, json_t *run, bool simulated)
{
	struct subject *subject = context;

	while (strcmp(subject->row, text_at(run, "row")) != 0)
		subject++;
	subject->repeat = integer_at(run, "repeat");

	g_auto(GStrv) argv = with_iters(subject->words, integer_at(run, "iters"));

	return simulated ? simulate(subject, argv, run)
			 : run_to_success(subject, argv, integer_at(run, "iters"), run);
}

static double budget_of(const struct marginal_plan *plan)
{
	return plan->simulated ? plan->budget_s / 5 : plan->budget_s;
}

static int fly_pilot(struct subject *subject, json_int_t *iters, double *triple_s)
{
	const struct marginal_plan *plan = subject->plan;
	struct pilot pilot = { time_once, subject,
			       plan->simulated ? SIMULATED_WORK_AT_K_S : WORK_AT_K_S,
			       budget_of(plan) };

	if (!plan->iters)
		KCOST_TRY(pilot_choose_iters(&pilot, iters));
	return plan->repeats ? 0 : pilot_time_triple(&pilot, *iters, triple_s);
}

static int declare_subject(json_t *raw, struct subject *subject, double *triple_s)
{
	struct command command = subject->plan->shared;
	json_int_t iters = subject->plan->iters;
	int status = fly_pilot(subject, &iters, triple_s);

	KCOST_TRY(stop_check());
	if (status && status != KCOST_SUBJECT_FAILED)
		return status;
	command.process.argv = subject->words;
	command_declare(raw, &command, MAX(iters, 1));

	const json_t *rows = value_at(raw, "rows");
	json_t *row = json_array_get(rows, json_array_size(rows) - 1);

	subject->row = text_at(row, "name");
	return status ? json_object_set_new(row, "error", text_json(kcost_error())) : 0;
}

int marginal_measure(const struct marginal_plan *plan, json_t *raw)
{
	struct subject subjects[MARGINAL_MOST_COMMANDS];
	int passes = kcost_meter_passes(plan->shared.meter);
	double repeat_s = 0;

	if (plan->simulated)
		KCOST_TRY(simulated_require(raw));
	for (size_t i = 0; i < plan->count; i++) {
		double triple_s = 0;

		subjects[i] = (struct subject){ plan, plan->commands[i] };
		KCOST_TRY(declare_subject(raw, &subjects[i], &triple_s));
		repeat_s += triple_s * passes;
	}
	kcost_meter_describe(plan->shared.meter, raw);
	schedule_declare(raw,
			 plan->repeats
				 ? plan->repeats
				 : pilot_choose_repeats(budget_of(plan) * plan->count, repeat_s),
			 passes);
	if (plan->simulated)
		simulated_declare(raw);
	json_object_set_new(value_at(raw, "schedule"), "hash_seeded", json_boolean(seeds_hashes()));
	return schedule_run(raw, &(struct schedule_hooks){ .measure = measure,
							   .context = subjects,
							   .progress = plan->progress });
}
