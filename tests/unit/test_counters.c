// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The hardware path, against a PMU that misbehaves in each of the ways that real ones do. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/wait.h>

#include "base/document.h"
#include "lib/group.h"
#include "lib/meter.h"
#include "lib/raw.h"
#include "tests/unit/fake_pmu.h"
#include "tests/unit/watched.h"

#define TURNS 5000
#define assert_mentions(text, part) assert_non_null(strstr((text) ? (text) : "", part))

static struct kcost_meter *meter;
static json_t *raw, *run;

static void need_x86(void)
{
#ifndef __x86_64__
	skip_because("this uses libpfm4's x86 tables");
#endif
}

static int tidy(void **state)
{
	kcost_meter_close(KCOST_TAKE(meter));
	json_decref(KCOST_TAKE(raw));
	json_decref(KCOST_TAKE(run));
	return fake_stop(state);
}

static void open_meter(const char *extra_event)
{
	const char *extras[] = { extra_event, NULL };
	struct kcost_meter_options options = { .no_probes = true, .extra_events = extras };

	need_x86();
	assert_ok(kcost_meter_open(&options, &meter));
	raw = kcost_raw_new("stat");
	kcost_meter_describe(meter, raw);
}

static const char *why(const char *column)
{
	return text_at(json_object_get(value_at(raw, "columns"), column), "why");
}

static void plain_work(void)
{
	fake_work(TURNS);
}

static void measure(int pass, void (*work)(void))
{
	struct work held = hold_work("syscalls", 0, 0);
	struct kcost_tree *tree;

	json_decref(run);
	run = json_object();
	assert_ok(kcost_tree_attach(meter, held.pid, -1, pass, &tree));
	assert_ok(kcost_tree_begin_at_exec(tree));
	release_work(&held);
	work();
	assert_int_equal(wait4(held.pid, NULL, 0, &held.usage), held.pid);
	assert_ok(kcost_tree_end(tree));
	assert_ok(kcost_tree_record(tree, &held.usage, run));
	kcost_tree_close(tree);
}

static bool flagged(const char *flag)
{
	const char *first = json_string_value(json_array_get(value_at(run, "flags"), 0));

	return first && strcmp(first, flag) == 0;
}

static json_t *first_group(void)
{
	return json_array_get(value_at(run, "groups"), 0);
}

static const struct model {
	const char *name;
	uint64_t conditional, far; /* from the vendors' event lists; 0 where there is none */
} models[] = {
	{ "snb", 0x01c4, 0x40c4 }, { "hsw", 0x01c4, 0x40c4 }, { "skl", 0x01c4, 0x40c4 },
	{ "icl", 0x11c4, 0x40c4 }, { "spr", 0x11c4, 0x40c4 }, { "slm", 0x7ec4, 0xbfc4 },
	{ "skx", 0x01c4, 0x40c4 }, { "icx", 0x11c4, 0x40c4 }, { "glm", 0x7ec4, 0xbfc4 },
	{ "amd64_fam17h_zen2", 0xd1, 0xc6 }, { "amd64_fam19h_zen3", 0xd1, 0xc6 },
	{ "amd64_fam19h_zen4", 0xd1, 0xc6 }, { "ix86arch", 0, 0 },
}, *model;

static uint64_t code_of(const char *name)
{
	struct kcost_pmu pmu = { .type = PERF_TYPE_RAW };
	struct kcost_event event;

	return kcost_event_find(name, &pmu, &event) ? 0 : event.config & 0xffff;
}

static void check_model(void)
{
	setenv("LIBPFM_FORCE_PMU", model->name, 1);
	assert_int_equal(code_of("cond_branches"), model->conditional);
	assert_int_equal(code_of("far_branches"), model->far);
}

/* First, and in children: libpfm4 settles on a model once. */
static void each_model_gets_its_own_code_or_none(void **state)
{
	(void)state;
	need_x86();
	for (model = models; model < models + KCOST_COUNT(models); model++)
		in_child(check_model);
}

static void a_sound_pmu_fills_every_counter_in_one_pass(void **state)
{
	(void)state;
	open_meter(NULL);
	assert_int_equal(kcost_meter_passes(meter), 1);
	measure(0, plain_work);
	assert_int_equal(integer_at(run, "readings.instructions"), 2 * TURNS);
	assert_int_equal(integer_at(run, "readings.cond_branches"), TURNS);
	assert_int_equal(integer_at(run, "readings.l1i_miss"), FAKE_OTHER_RATE * TURNS);
	assert_int_equal(integer_at(run, "readings.kernel_cycles"), FAKE_OTHER_RATE * TURNS);
	assert_string_equal(text_at(raw, "columns.l1d_miss.event"), "L1-dcache-load-misses:u");
	assert_string_equal(text_at(raw, "columns.instructions.domain"), "user");
	assert_string_equal(text_at(raw, "columns.kernel_cycles.domain"), "kernel");
}

static void without_a_pmu_one_reason_covers_all_and_the_rest_is_read(void **state)
{
	(void)state;
	fake_no_pmu();
	open_meter(NULL);
	assert_mentions(why("instructions"), "no hardware counters");
	assert_string_equal(why("l1i_miss"), why("instructions"));
	measure(0, plain_work);
	assert_true(json_is_null(json_object_get(value_at(run, "readings"), "instructions")));
	assert_true(integer_at(run, "readings.cpu_ns") > 0);
}

static void events_that_do_not_fit_are_split_with_instructions_in_every_pass(void **state)
{
	const char *name;
	json_t *reading;
	int counted = 0;

	(void)state;
	fake.counters = 3;
	open_meter(NULL);
	assert_int_equal(kcost_meter_passes(meter), 4);
	assert_int_equal(integer_at(raw, "columns.branches.pass"), 0);
	for (int pass = 0; pass < 4; pass++) {
		size_t i;

		measure(pass, plain_work);
		assert_int_equal(integer_at(run, "readings.instructions"), 2 * TURNS);
		json_array_foreach(value_at(first_group(), "columns"), i, reading) {
			name = json_string_value(reading);
			assert_true(integer_at(value_at(run, "readings"), name) >= TURNS);
			if (i)
				assert_int_equal(
					integer_at(value_at(value_at(raw, "columns"), name),
						   "pass"),
					pass);
			counted += i > 0;
		}
		assert_int_equal(!!json_object_get(value_at(run, "readings"), "cycles"), pass == 0);
	}
	assert_int_equal(counted, 8);
}

static void a_counter_that_is_never_scheduled_is_absent(void **state)
{
	(void)state;
	fake.counters = 0;
	open_meter(NULL);
	assert_mentions(why("instructions"), "never get a hardware counter");
}

static void multiplexed_work(void)
{
	fake.multiplexing = true;
	fake_work(TURNS);
}

static void a_multiplexed_reading_is_dropped_and_keeps_both_times(void **state)
{
	(void)state;
	open_meter(NULL);
	measure(0, multiplexed_work);
	assert_true(json_is_null(json_object_get(value_at(run, "readings"), "instructions")));
	assert_mentions(text_at(run, "dropped.cycles"), "multiplexed");
	assert_int_equal(integer_at(first_group(), "enabled_ns"), TURNS);
	assert_int_equal(integer_at(first_group(), "running_ns"), TURNS / 2);
	assert_true(integer_at(run, "readings.cpu_ns") > 0);
}

static void crowded_out_work(void)
{
	fake.counters = 1;
	fake_work(TURNS);
}

static void a_group_that_loses_its_place_gives_no_zeros(void **state)
{
	(void)state;
	open_meter(NULL);
	measure(0, crowded_out_work);
	assert_true(json_is_null(json_object_get(value_at(run, "readings"), "instructions")));
	assert_mentions(text_at(run, "dropped.instructions"), "never got onto");
}

static void a_dead_event_is_caught_and_its_neighbours_count(void **state)
{
	(void)state;
	fake.dead = PERF_COUNT_HW_CPU_CYCLES;
	open_meter(NULL);
	assert_mentions(why("cycles"), "counts nothing");
	assert_null(why("branches"));
}

static void a_counter_that_is_dead_only_in_a_full_group_is_left_unused(void **state)
{
	(void)state;
	fake.backed = 5;
	open_meter(NULL);
	assert_int_equal(kcost_meter_passes(meter), 2);
	measure(integer_at(raw, "columns.l1d_miss.pass"), plain_work);
	assert_int_equal(integer_at(run, "readings.l1d_miss"), FAKE_OTHER_RATE * TURNS);
}

static void an_extra_event_on_a_dead_counter_is_not_called_zero(void **state)
{
	(void)state;
	fake.backed = 3;
	open_meter("MACHINE_CLEARS:SMC");
	measure(0, plain_work);
	assert_mentions(text_at(run, "dropped.MACHINE_CLEARS:SMC"), "may count nothing");
}

static void an_extra_event_that_never_counts_is_not_called_zero(void **state)
{
	(void)state;
	fake.dead = 0x1cb;
	open_meter("HW_INTERRUPTS:RECEIVED");
	measure(0, plain_work);
	assert_mentions(text_at(run, "dropped.HW_INTERRUPTS:RECEIVED"), "may count nothing");
	fake.dead = FAKE_NO_EVENT;
	measure(0, plain_work);
	assert_int_equal(integer_at(run, "readings.HW_INTERRUPTS:RECEIVED"),
			 FAKE_OTHER_RATE * TURNS);
}

static void an_impossible_count_costs_the_whole_pmu_its_trust(void **state)
{
	(void)state;
	fake.instructions_a_turn = 3;
	open_meter(NULL);
	assert_mentions(why("instructions"), "counted 300000 in a loop of 200000");
	assert_non_null(why("cycles"));
}

static void denied_is_kept_apart_from_not_supported(void **state)
{
	(void)state;
	fake_paranoid(2);
	fake.unsupported = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	open_meter(NULL);
	assert_null(why("instructions"));
	assert_mentions(why("branches"), "not supported");
	assert_mentions(why("kernel_cycles"), "denied, because kernel.perf_event_paranoid is 2");
	assert_mentions(text_at(raw, "columns.kernel_cycles.remedy"), "perf_event_paranoid=1");
}

static void paranoid_3_asks_for_2_and_leaves_the_scheduler(void **state)
{
	(void)state;
	fake_paranoid(3);
	open_meter(NULL);
	assert_mentions(why("instructions"), "kernel.perf_event_paranoid is 3");
	assert_mentions(text_at(raw, "columns.instructions.remedy"), "perf_event_paranoid=2");
	assert_string_equal(text_at(raw, "columns.cpu_ns.source"), "scheduler");
}

static void a_seccomp_filter_is_not_blamed_on_the_setting(void **state)
{
	(void)state;
	fake.seccomp = true;
	open_meter(NULL);
	assert_mentions(why("instructions"), "seccomp");
}

static void work_on_both_cores(void)
{
	fake.core = FAKE_LITTLE;
	fake_work(TURNS);
	fake.core = FAKE_BIG;
	fake_work(TURNS);
}

static void two_types_of_core_are_counted_apart_and_summed(void **state)
{
	struct kcost_pmu pmu;

	(void)state;
	fake_hybrid();
	assert_ok(kcost_pmu_of_cpu(6, &pmu));
	assert_string_equal(pmu.name, "cpu_atom");
	open_meter(NULL);
	measure(0, work_on_both_cores);
	assert_int_equal(integer_at(run, "readings.instructions"), 4 * TURNS);
	assert_int_equal(integer_at(first_group(), "pmus.cpu_atom"), TURNS);
	assert_int_equal(integer_at(first_group(), "running_ns"), 2 * TURNS);
	assert_true(flagged("mixed-cores"));
	assert_mentions(text_at(run, "dropped.cond_branches"), "type of core");

	measure(0, plain_work);
	assert_int_equal(integer_at(run, "readings.cond_branches"), TURNS);
	assert_false(flagged("mixed-cores"));
	measure(0, multiplexed_work);
	assert_mentions(text_at(run, "dropped.instructions"), "multiplexed");
}

static void check_generic_extra(void)
{
	/* A forced model hides the generic names. */
	unsetenv("LIBPFM_FORCE_PMU");
	open_meter("cache-misses");
	measure(0, work_on_both_cores);
	assert_int_equal(integer_at(run, "readings.cache-misses"), 2 * FAKE_OTHER_RATE * TURNS);
}

/* Also before libpfm4 has settled. */
static void an_extra_generic_event_counts_on_both_types_of_core(void **state)
{
	(void)state;
	need_x86();
	fake_hybrid();
	in_child(check_generic_extra);
}

static void work_with_an_smi(void)
{
	fake.smis = 1;
	fake_work(TURNS);
}

static void a_window_with_an_smi_is_flagged(void **state)
{
	(void)state;
	fake_smi_counter();
	open_meter(NULL);
	assert_int_equal(integer_at(raw, "host.freeze_on_smi"), 1);
	measure(0, plain_work);
	assert_true(json_is_integer(value_at(run, "smis")) && !flagged("smi"));
	measure(0, work_with_an_smi);
	assert_int_equal(integer_at(run, "smis"), 1);
	assert_true(flagged("smi"));
}

static void a_guest_cannot_know_its_hosts_smis(void **state)
{
	(void)state;
	fake_smi_counter();
	fake.guest = true;
	open_meter(NULL);
	assert_string_equal(text_at(raw, "sources.pmu.smi"), "unknown");
}

static void smis_are_unknown_without_their_counter(void **state)
{
	(void)state;
	open_meter(NULL);
	assert_string_equal(text_at(raw, "sources.pmu.smi"), "unknown");
	measure(0, work_with_an_smi);
	assert_null(json_object_get(run, "smis"));
}

static void work_that_forks(void)
{
	fake.torn_reads = 3;
	fake_work(TURNS);
}

static void a_read_during_a_fork_is_tried_again(void **state)
{
	(void)state;
	open_meter(NULL);
	measure(0, work_that_forks);
	assert_int_equal(integer_at(run, "readings.instructions"), 2 * TURNS);
}

static void running_out_of_descriptors_is_an_error_and_not_an_absence(void **state)
{
	struct kcost_meter_options options = { .no_probes = true };
	struct rlimit usual, tight;
	int lowest_free = dup(0), status;

	(void)state;
	close(lowest_free);
	getrlimit(RLIMIT_NOFILE, &usual);
	tight = (struct rlimit){ lowest_free + 3, usual.rlim_max };
	setrlimit(RLIMIT_NOFILE, &tight);
	status = kcost_meter_open(&options, &meter);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(status, KCOST_SYSTEM);
	assert_mentions(kcost_error(), "ulimit -n");
}

static void a_region_takes_one_pass_and_names_the_others(void **state)
{
	struct kcost_options options = { .flags = KCOST_NO_PROBES, .pass = 1 };
	struct kcost_session *session;
	struct kcost_region *region;
	uint64_t value;

	(void)state;
	need_x86();
	fake.counters = 3;
	assert_ok(kcost_open(&options, &session));
	assert_ok(kcost_region_get(session, "work", &region));
	assert_ok(kcost_begin(region));
	fake_work(TURNS);
	assert_ok(kcost_end(region));
	assert_ok(kcost_read(region, "cond_branches", &value));
	assert_int_equal(value, TURNS);
	assert_int_equal(kcost_read(region, "cycles", &value), KCOST_UNAVAILABLE);
	assert_mentions(kcost_error(), "pass = 0");

	assert_ok(kcost_begin(region));
	multiplexed_work();
	assert_ok(kcost_end(region));
	assert_int_equal(kcost_read(region, "instructions", &value), KCOST_UNAVAILABLE);
	kcost_close(session);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(an_extra_generic_event_counts_on_both_types_of_core,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(each_model_gets_its_own_code_or_none, fake_start,
						tidy),
		cmocka_unit_test_setup_teardown(a_guest_cannot_know_its_hosts_smis, fake_start,
						tidy),
		cmocka_unit_test_setup_teardown(an_extra_event_on_a_dead_counter_is_not_called_zero,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(
			a_counter_that_is_dead_only_in_a_full_group_is_left_unused, fake_start,
			tidy),
		cmocka_unit_test_setup_teardown(a_sound_pmu_fills_every_counter_in_one_pass,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(
			without_a_pmu_one_reason_covers_all_and_the_rest_is_read, fake_start, tidy),
		cmocka_unit_test_setup_teardown(
			events_that_do_not_fit_are_split_with_instructions_in_every_pass,
			fake_start, tidy),
		cmocka_unit_test_setup_teardown(a_counter_that_is_never_scheduled_is_absent,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(
			a_multiplexed_reading_is_dropped_and_keeps_both_times, fake_start, tidy),
		cmocka_unit_test_setup_teardown(a_group_that_loses_its_place_gives_no_zeros,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(a_dead_event_is_caught_and_its_neighbours_count,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(an_extra_event_that_never_counts_is_not_called_zero,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(an_impossible_count_costs_the_whole_pmu_its_trust,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(denied_is_kept_apart_from_not_supported, fake_start,
						tidy),
		cmocka_unit_test_setup_teardown(paranoid_3_asks_for_2_and_leaves_the_scheduler,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(a_seccomp_filter_is_not_blamed_on_the_setting,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(two_types_of_core_are_counted_apart_and_summed,
						fake_start, tidy),
		cmocka_unit_test_setup_teardown(a_window_with_an_smi_is_flagged, fake_start, tidy),
		cmocka_unit_test_setup_teardown(smis_are_unknown_without_their_counter, fake_start,
						tidy),
		cmocka_unit_test_setup_teardown(a_read_during_a_fork_is_tried_again, fake_start,
						tidy),
		cmocka_unit_test_setup_teardown(
			running_out_of_descriptors_is_an_error_and_not_an_absence, fake_start,
			tidy),
		cmocka_unit_test_setup_teardown(a_region_takes_one_pass_and_names_the_others,
						fake_start, tidy),
	};

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
