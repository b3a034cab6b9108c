// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Reading records, on made-up ones. */
#include "lib/clock.h"
#include "tests/unit/watched.h"

#define SECOND (1000 * MILLISECOND)

static kcost_stopwatch stopped_at(uint64_t ns)
{
	return KCOST_STOPWATCH_STOPPED(KCOST_STOPWATCH_STARTED(0ULL, 12345), 12345 + ns);
}

static void records_of_all_cpus_are_summed(void **state)
{
	struct kcost_tally records[2] = {
		{ .sys = stopped_at(70), .syscalls = 3, .faults_user = 4, .faults_kernel = 1 },
		{ .sys = stopped_at(30), .syscalls = 5, .faults_user = 2 },
	};
	struct kcost_tally_sum sum;

	(void)state;
	records[0].irqs[KCOST_IRQ_TIMER][KCOST_IRQ_IN_USER] = 10;
	records[1].irqs[KCOST_IRQ_TIMER][KCOST_IRQ_IN_KERNEL] = 2;
	records[1].irqs[KCOST_IRQ_OTHER][KCOST_IRQ_IN_USER] = 1;
	kcost_tally_read(&(struct kcost_tally_view){ records, 2 }, &sum);
	assert_int_equal(TALLY(sum, SYS_NS), 100);
	assert_int_equal(TALLY(sum, SYSCALLS), 8);
	assert_int_equal(TALLY(sum, FAULTS), 7);
	assert_int_equal(TALLY(sum, FAULTS_USER), 6);
	assert_int_equal(TALLY(sum, IRQS), 13);
	assert_int_equal(TALLY(sum, IRQS_USER), 11);
	assert_int_equal(sum.value[KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_TIMER], 12);
}

static void a_running_stopwatch_counts_up_to_now_by_the_kernels_clock(void **state)
{
	const int64_t offset = 500 * SECOND;
	uint64_t before = kcost_clock_ns(CLOCK_MONOTONIC);
	struct kcost_tally record = {
		.sys = KCOST_STOPWATCH_STARTED(stopped_at(7), before + offset - SECOND),
	};
	struct kcost_tally_sum sum;

	(void)state;
	kcost_tally_read(&(struct kcost_tally_view){ &record, 1, offset }, &sum);
	assert_in_range(sum.at_ns, before, kcost_clock_ns(CLOCK_MONOTONIC));
	assert_int_equal(TALLY(sum, SYS_NS), 7 + SECOND + sum.at_ns - before);
}

static void a_window_is_never_negative(void **state)
{
	struct kcost_tally_sum begin = { .at_ns = 10 }, end = { .at_ns = 25 }, window;

	(void)state;
	TALLY(begin, SYS_NS) = 1003;
	TALLY(end, SYS_NS) = 1000;
	TALLY(end, SYSCALLS) = 9;
	kcost_tally_subtract(&end, &begin, &window);
	assert_int_equal(window.at_ns, 15);
	assert_int_equal(TALLY(window, SYS_NS), 0);
	assert_int_equal(TALLY(window, SYSCALLS), 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_of_all_cpus_are_summed),
		cmocka_unit_test(a_running_stopwatch_counts_up_to_now_by_the_kernels_clock),
		cmocka_unit_test(a_window_is_never_negative),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
