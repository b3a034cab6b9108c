// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The rate arm on a fake PMU, which has the events that the emulated one lacks. */
#include <glib.h>
#include <linux/perf_event.h>

#include "base/document.h"
#include "lib/raw.h"
#include "measure/control/control.h"
#include "receipt/control.h"
#include "tests/unit/fake_pmu.h"
#include "tests/unit/watched.h"

static json_t *run_control(void)
{
	struct control_options options = { .rates_hz = { 1000 },
					   .rate_count = 1,
					   .no_probes = true };
	json_auto_t *raw = kcost_raw_new("control");
	int status = control_run(&options, raw);

	if (status == KCOST_UNAVAILABLE)
		skip_because(kcost_error());
	assert_ok(status);
	assert_ok(shape_check(value_at(raw, "control"), &control_shape, "raw.control"));
	return json_incref(value_at(raw, "control"));
}

static const json_t *first_counts(const json_t *control)
{
	return value_at(json_array_get(value_at(control, "runs"), 0), "counts");
}

static void every_event_is_counted_under_its_own_name(void **state)
{
	json_auto_t *control = run_control();
	json_auto_t *analysis = control_analyse(control);
	const json_t *excess = value_at(json_array_get(value_at(analysis, "points"), 0), "excess");
	double turns = number_at(control, "turns");

	(void)state;
	assert_true(number_at(first_counts(control), "instructions") == 2 * turns);
	assert_true(number_at(excess, "instructions") == 0);
	assert_true(number_at(excess, "branches") == 0);
	assert_true(number_at(excess, "cond_branches") == 0);
	assert_true(number_at(excess, "far_branches") == FAKE_OTHER_RATE * turns);
	assert_true(number_at(excess, "hw_interrupts") == FAKE_OTHER_RATE * turns);
}

static void a_dead_event_and_one_too_many_are_left_out(void **state)
{
	(void)state;
	fake.dead = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	fake.counters = 3;

	json_auto_t *control = run_control();

	assert_non_null(strstr(text_at(control, "counters.branches.why"), "self-test"));
	assert_non_null(strstr(text_at(control, "counters.hw_interrupts.why"), "never get"));
	assert_int_equal(json_object_size(first_counts(control)), 3);
	assert_int_equal(integer_at(first_counts(control), "cond_branches"),
			 integer_at(control, "turns"));
}

static void a_tickless_cpu_keeps_its_interrupt_event(void **state)
{
	(void)state;
	fake.tickless = true;

	json_auto_t *control = run_control();

	assert_non_null(value_at(first_counts(control), "hw_interrupts"));
}

static void a_counter_that_miscounts_is_not_measurable(void **state)
{
	(void)state;
	fake.instructions_a_turn = 3;

	json_auto_t *control = run_control();
	json_auto_t *analysis = control_analyse(control);

	assert_string_equal(text_at(analysis, "verdict"), "NOT_MEASURABLE");
	assert_int_equal(json_object_size(first_counts(control)), 0);
}

static void a_campaign_gets_a_control_only_with_a_counter(void **state)
{
	json_auto_t *raw = kcost_raw_new("campaign");

	(void)state;
	json_decref(run_control());
	fake.dead = PERF_COUNT_HW_INSTRUCTIONS;
	assert_ok(control_run_if_counted(0, raw));
	assert_null(value_at(raw, "control"));
	fake.dead = FAKE_NO_EVENT;
	assert_ok(control_run_if_counted(0, raw));
	assert_true(json_array_size(value_at(raw, "control.runs")) >= 5);
	assert_true(control_is_of_this_host(raw));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(every_event_is_counted_under_its_own_name,
						fake_start, fake_stop),
		cmocka_unit_test_setup_teardown(a_dead_event_and_one_too_many_are_left_out,
						fake_start, fake_stop),
		cmocka_unit_test_setup_teardown(a_tickless_cpu_keeps_its_interrupt_event,
						fake_start, fake_stop),
		cmocka_unit_test_setup_teardown(a_counter_that_miscounts_is_not_measurable,
						fake_start, fake_stop),
		cmocka_unit_test_setup_teardown(a_campaign_gets_a_control_only_with_a_counter,
						fake_start, fake_stop),
	};

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
