// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Seeded synthetic hosts, whose truth is known, through the control's analysis. */
#include <glib.h>
#include <math.h>

#include "base/document.h"
#include "receipt/control.h"
#include "receipt/ledger.h"
#include "tests/unit/watched.h"

#define SEEDS 20
#define TURNS 100000000

struct host {
	double at_entry, at_return; /* extra instructions and branches for each interrupt */
	double more_for_ipi, conditional;
	double noise;	    /* up to this many counts, either way, in each run */
	double burst;	    /* counts added to one run */
	int offset[2][2];   /* the anchor's error, by counter and by fence */
	double side_noise;  /* the share of samples that are off by one */
	int unseen_entries; /* before the first sample of every run */
	int side_runs;
};

static json_t *rate_run(const struct host *host, GRand *dice, const char *kind, int rate_hz,
			double burst)
{
	int irqs = 12 + rate_hz / 20 + g_rand_int_range(dice, 0, 4 + rate_hz / 1000);
	double each =
		host->at_entry + host->at_return + (strcmp(kind, "ipi") ? 0 : host->more_for_ipi);
	json_int_t extra = llround(30 + host->noise + each * irqs + burst +
				   host->noise * g_rand_double_range(dice, -1, 1));

	return json_pack("{ss si si si si s{sI sI sI}}", "kind", kind, "rate_hz", rate_hz, "irqs",
			 irqs, "faults", 0, "smis", 0, "counts", "instructions", 2 * TURNS + extra,
			 "branches", TURNS + extra, "cond_branches",
			 TURNS + llround(host->conditional * irqs));
}

static json_t *rate_runs(const struct host *host, GRand *dice)
{
	static const int rates_hz[] = { 1000, 2000, 5000, 10000, 20000 };
	int burst_at = g_rand_int_range(dice, 0, 33);
	json_t *runs = json_array();

	for (int run = 0; run < 33; run++) {
		int point = run % 11;
		const char *kind = point == 10 ? "none" : point < 5 ? "timer" : "ipi";

		json_array_append_new(runs, rate_run(host, dice, kind,
						     point == 10 ? 0 : rates_hz[point % 5],
						     run == burst_at ? host->burst : 0));
	}
	return runs;
}

/* Plays the interrupts out one by one; the probe reads between an entry and its return. */
static json_t *side_run(const struct host *host, GRand *dice, int counter, int fence)
{
	double extra = host->unseen_entries * (host->at_entry + host->at_return);
	json_t *samples = json_array();
	json_int_t known = 0;

	for (int entry = 0; entry < 21; entry++) {
		int slip = g_rand_double(dice) < host->side_noise;

		known += g_rand_int_range(dice, 1000, 500000);
		extra += host->at_entry;
		json_array_append_new(samples, json_pack("{sI sI}", "known", known, "counted",
							 known + llround(extra) + slip +
								 host->offset[counter][fence]));
		extra += host->at_return;
	}
	return json_pack("{ss ss so si si si}", "counter", counter ? "branches" : "instructions",
			 "fence", fence ? "cpuid" : "lfence", "samples", samples, "faults", 0,
			 "smis", 0, "nmis", 0);
}

static json_t *control_of(struct host host, guint32 seed)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
	json_t *side = json_array();

	for (int run = 0; run < 4 * host.side_runs; run++)
		json_array_append_new(side, side_run(&host, dice, run & 1, run >> 1 & 1));

	json_t *control = json_pack(
		"{ss ss ss sb s{s{si} s{si} s{si}} s{si s[iiiii]} so s{so}}", "origin", "measured",
		"cpu_model", "synthetic", "domain", "user", "hypervisor", false, "counters",
		"instructions", "expected", 2 * TURNS, "branches", "expected", TURNS,
		"cond_branches", "expected", TURNS, "self_test", "expected", 10000, "counts", 12000,
		10090, 10500, 11000, 9000, "runs", rate_runs(&host, dice), "side", "runs", side);

	assert_ok(shape_check(control, &control_shape, "the synthetic host"));
	return control;
}

static void expect_of(const json_t *control, const char *verdict, const char *side)
{
	json_auto_t *analysis = control_analyse(control);

	assert_string_equal(text_at(analysis, "verdict"), verdict);
	assert_string_equal(text_at(analysis, "side"), side);
}

static void expect(struct host host, const char *verdict, const char *side)
{
	host.side_runs = host.side_runs ? host.side_runs : 6;
	for (int seed = 0; seed < SEEDS; seed++) {
		json_auto_t *control = control_of(host, seed);

		expect_of(control, verdict, side);
	}
}

static json_t *returning_host(void)
{
	return control_of((struct host){ .at_return = 1, .side_runs = 6 }, 1);
}

static void each_mechanism_gets_its_verdict_and_side(void **state)
{
	(void)state;
	expect((struct host){ .at_return = 1 }, "ONE_PER_INTERRUPT", "RETURN");
	expect((struct host){ .at_entry = 1 }, "ONE_PER_INTERRUPT", "ENTRY");
	expect((struct host){ 0 }, "NO_EFFECT", "UNDETERMINED");
	expect((struct host){ .at_entry = 1, .at_return = 1 }, "UNEXPLAINED", "UNDETERMINED");
	expect((struct host){ .at_return = 0.5 }, "UNEXPLAINED", "UNDETERMINED");
	expect((struct host){ .at_return = 1, .conditional = 1 }, "UNEXPLAINED", "UNDETERMINED");
}

static void unlike_kinds_of_injection_are_unexplained(void **state)
{
	(void)state;
	expect((struct host){ .at_return = 1, .more_for_ipi = -1 }, "UNEXPLAINED", "UNDETERMINED");
	expect((struct host){ .more_for_ipi = 1 }, "UNEXPLAINED", "UNDETERMINED");
	expect((struct host){ .at_return = 1, .more_for_ipi = 0.13 }, "UNEXPLAINED",
	       "UNDETERMINED");
}

/* Each of these errors alone makes some samples look exactly like the other side's. */
static void a_wrong_offset_never_names_a_side(void **state)
{
	(void)state;
	for (int wrong = 1; wrong < 15; wrong++) {
		struct host returns = { .at_return = 1, .side_runs = 6 };
		struct host enters = { .at_entry = 1, .side_runs = 6 };

		for (int series = 0; series < 4; series++) {
			returns.offset[series & 1][series >> 1] = wrong >> series & 1;
			enters.offset[series & 1][series >> 1] = -(wrong >> series & 1);
		}

		json_auto_t *high = control_of(returns, wrong), *low = control_of(enters, wrong);

		expect_of(high, "ONE_PER_INTERRUPT", "UNDETERMINED");
		expect_of(low, "ONE_PER_INTERRUPT", "UNDETERMINED");
	}
	expect((struct host){ .at_return = 1, .unseen_entries = 2 }, "ONE_PER_INTERRUPT",
	       "UNDETERMINED");
}

static void noise_withholds_and_never_misleads(void **state)
{
	(void)state;
	expect((struct host){ .at_return = 1, .noise = 8 }, "ONE_PER_INTERRUPT", "RETURN");
	expect((struct host){ .noise = 8 }, "NO_EFFECT", "UNDETERMINED");
	expect((struct host){ .at_return = 1, .side_noise = 0.03 }, "ONE_PER_INTERRUPT",
	       "UNDETERMINED");
	for (int seed = 0; seed < 200; seed++) {
		json_auto_t *control =
			control_of((struct host){ .at_return = 1, .noise = 5000 }, seed);
		json_auto_t *analysis = control_analyse(control);

		assert_true(text_is(analysis, "verdict", "INCONCLUSIVE") ||
			    text_is(analysis, "verdict", "UNEXPLAINED"));
	}
}

static void one_burst_changes_nothing(void **state)
{
	(void)state;
	expect((struct host){ .at_return = 1, .burst = 1e6 }, "ONE_PER_INTERRUPT", "RETURN");
	expect((struct host){ .burst = 1000 }, "NO_EFFECT", "UNDETERMINED");
}

static void no_host_without_an_effect_is_given_one(void **state)
{
	int no_effect = 0;

	(void)state;
	for (int seed = 0; seed < 1000; seed++) {
		struct host host = { .noise = pow(10, seed % 5), .burst = seed % 3 * 1000 };
		json_auto_t *control = control_of(host, seed);
		json_auto_t *analysis = control_analyse(control);

		assert_false(text_is(analysis, "verdict", "ONE_PER_INTERRUPT"));
		no_effect += text_is(analysis, "verdict", "NO_EFFECT");
	}
	assert_true(no_effect >= 400);
}

static void a_side_needs_bare_metal_and_enough_samples(void **state)
{
	json_auto_t *control = returning_host();

	(void)state;
	json_object_set_new(control, "hypervisor", json_true());
	expect_of(control, "ONE_PER_INTERRUPT", "UNDETERMINED");
	json_object_set_new(control, "hypervisor", json_null());
	expect_of(control, "ONE_PER_INTERRUPT", "UNDETERMINED");
	expect((struct host){ .at_return = 1, .side_runs = 4 }, "ONE_PER_INTERRUPT",
	       "UNDETERMINED");
	expect((struct host){ .at_return = 1, .side_runs = 5 }, "ONE_PER_INTERRUPT", "RETURN");
}

static void a_side_needs_both_counters_and_both_fences(void **state)
{
	static const char *const missing[][2] = { { "counter", "branches" }, { "fence", "cpuid" } };

	(void)state;
	for (size_t m = 0; m < G_N_ELEMENTS(missing); m++) {
		json_auto_t *control = returning_host();
		json_t *runs = value_at(control, "side.runs");

		for (size_t i = json_array_size(runs); i--;)
			if (text_is(json_array_get(runs, i), missing[m][0], missing[m][1]))
				json_array_remove(runs, i);
		expect_of(control, "ONE_PER_INTERRUPT", "UNDETERMINED");
	}
}

static void disturbed_runs_are_no_evidence(void **state)
{
	static const char *const disturbances[] = { "faults", "smis", "nmis" };

	(void)state;
	for (size_t d = 0; d < G_N_ELEMENTS(disturbances); d++) {
		json_auto_t *control = returning_host();
		json_t *runs = value_at(control, "side.runs"), *first = json_array_get(runs, 0);

		json_object_set_new(json_array_get(value_at(first, "samples"), 0), "counted",
				    json_null());
		expect_of(control, "ONE_PER_INTERRUPT", "UNDETERMINED");
		json_object_set_new(first, disturbances[d], json_integer(1));
		expect_of(control, "ONE_PER_INTERRUPT", "RETURN");
		json_object_set_new(json_array_get(runs, 4), disturbances[d], json_integer(1));
		expect_of(control, "ONE_PER_INTERRUPT", "UNDETERMINED");
	}
}

static void a_nested_handler_ends_its_run(void **state)
{
	json_auto_t *control = returning_host();
	json_t *samples = value_at(json_array_get(value_at(control, "side.runs"), 0), "samples");

	(void)state;
	json_array_insert(samples, 5, json_array_get(samples, 4));

	json_auto_t *analysis = control_analyse(control);

	assert_string_equal(text_at(analysis, "side"), "RETURN");
	assert_int_equal(
		integer_at(json_array_get(value_at(analysis, "side_samples"), 0), "samples"),
		5 * 20 + 4);
}

static void a_counter_over_one_percent_off_is_not_measurable(void **state)
{
	json_auto_t *control = returning_host();

	(void)state;
	json_array_set_new(value_at(control, "self_test.counts"), 1, json_integer(10101));
	expect_of(control, "NOT_MEASURABLE", "UNDETERMINED");
	json_object_del(control, "self_test");
	expect_of(control, "NOT_MEASURABLE", "UNDETERMINED");
}

static void a_rate_needs_three_runs_that_were_not_dropped(void **state)
{
	json_auto_t *control = returning_host();

	(void)state;
	for (int point = 0; point < 7; point++) {
		expect_of(control, "ONE_PER_INTERRUPT", "RETURN");
		json_object_set_new(json_array_get(value_at(control, "runs"), point), "dropped",
				    json_string("multiplexed"));
	}
	expect_of(control, "INCONCLUSIVE", "UNDETERMINED");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_mechanism_gets_its_verdict_and_side),
		cmocka_unit_test(unlike_kinds_of_injection_are_unexplained),
		cmocka_unit_test(a_wrong_offset_never_names_a_side),
		cmocka_unit_test(noise_withholds_and_never_misleads),
		cmocka_unit_test(one_burst_changes_nothing),
		cmocka_unit_test(no_host_without_an_effect_is_given_one),
		cmocka_unit_test(a_side_needs_bare_metal_and_enough_samples),
		cmocka_unit_test(a_side_needs_both_counters_and_both_fences),
		cmocka_unit_test(disturbed_runs_are_no_evidence),
		cmocka_unit_test(a_nested_handler_ends_its_run),
		cmocka_unit_test(a_counter_over_one_percent_off_is_not_measurable),
		cmocka_unit_test(a_rate_needs_three_runs_that_were_not_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
