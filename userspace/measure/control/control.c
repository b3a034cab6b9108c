// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/control.h"

#include <glib.h>
#include <sched.h>

#include "base/document.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/known_work.h"
#include "lib/scope.h"
#include "measure/control/arms.h"

#define DEFAULT_REPEATS 5
#define SHORTEST_DEFAULT_RUN_MS 50
#define LONGEST_DEFAULT_RUN_MS 1000
#define INTERRUPTS_AT_TOP_RATE 200
#define PACING_TURNS 1000000
#define PACING_RUNS 5

static const unsigned int default_rates_hz[] = { 1000, 2000, 5000, 10000, 20000 };

static struct control_options with_defaults(const struct control_options *given)
{
	struct control_options options = *given;
	unsigned int top_hz = 1;

	if (!options.rate_count) {
		memcpy(options.rates_hz, default_rates_hz, sizeof(default_rates_hz));
		options.rate_count = KCOST_COUNT(default_rates_hz);
	}
	for (size_t i = 0; i < options.rate_count; i++)
		top_hz = MAX(top_hz, options.rates_hz[i]);
	if (!options.repeats)
		options.repeats = DEFAULT_REPEATS;
	if (!options.run_ms)
		options.run_ms = CLAMP(INTERRUPTS_AT_TOP_RATE * 1000 / top_hz,
				       SHORTEST_DEFAULT_RUN_MS, LONGEST_DEFAULT_RUN_MS);
	return options;
}

static uint64_t measure_turns_per_ms(void)
{
	uint64_t fastest_ns = UINT64_MAX;

	for (int run = 0; run < PACING_RUNS; run++) {
		uint64_t begin_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID);

		kcost_known_loop(PACING_TURNS);

		uint64_t took_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns;

		fastest_ns = MIN(fastest_ns, took_ns);
	}
	/* No CPU makes 20 turns in a nanosecond; a coarse clock could say so. */
	return MAX(1, PACING_TURNS * 1000000ULL / MAX(fastest_ns, PACING_TURNS / 20));
}

static json_t *describe(const struct control_options *options, const json_t *host)
{
	const json_t *hypervisor = json_object_get(host, "hypervisor");

	return json_pack(
		"{ss ss? ss? so? ss? ss si sI s[]}", "origin", "measured", "cpu_model",
		text_at(host, "cpu_model"), "boot_id", text_at(host, "boot_id"), "hypervisor",
		hypervisor && !json_is_null(hypervisor) ? json_boolean(!json_is_false(hypervisor))
							: NULL,
		"return_path", text_at(host, "interrupt_return"), "domain",
		options->count_kernel ? "both" : "user", "cpu", options->cpu, "seed",
		(json_int_t)g_random_int(), "runs");
}

static int run_pinned(const struct control_options *options, bool needs_counter, json_t *raw)
{
	json_auto_t *control = describe(options, json_object_get(raw, "host"));
	RIG_AUTO struct rig rig = { 0 };
	struct experiment experiment = {
		.options = options,
		.rig = &rig,
		.turns_per_ms = measure_turns_per_ms(),
		.control = control,
	};
	uint64_t turns = options->run_ms * experiment.turns_per_ms;

	json_object_set_new(control, "turns", json_integer(turns));
	KCOST_TRY(counters_choose(options->cpu, turns, options->count_kernel, control,
				  &experiment.counters));
	if (needs_counter && !experiment.counters.count)
		return 0;
	KCOST_TRY(rig_open(&rig, options, control));
	json_object_set(raw, "control", control);
	KCOST_TRY(rate_arm_run(&experiment));
	return side_arm_run(&experiment);
}

static int run(const struct control_options *given, bool needs_counter, json_t *raw)
{
	struct control_options options = with_defaults(given);
	cpu_set_t before, only;

	CPU_ZERO(&only);
	CPU_SET(options.cpu, &only);
	if (sched_getaffinity(0, sizeof(before), &before) ||
	    sched_setaffinity(0, sizeof(only), &only))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"cannot pin the control to CPU %d (%m); choose another with --cpu",
			options.cpu);

	int status = run_pinned(&options, needs_counter, raw);

	sched_setaffinity(0, sizeof(before), &before);
	return status;
}

int control_run(const struct control_options *options, json_t *raw)
{
	return run(options, false, raw);
}

int control_run_if_counted(int cpu, json_t *raw)
{
	struct kcost_pmu pmu;

	if (kcost_pmu_of_cpu(cpu, &pmu) < 0)
		return 0;

	int status = run(&(struct control_options){ .cpu = cpu }, true, raw);

	/* A campaign can do without: its position is then a citation, or unexplained. */
	if (status != KCOST_UNAVAILABLE)
		return status;
	json_object_del(raw, "control");
	return 0;
}
