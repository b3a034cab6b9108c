// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The probes against known loops and against rusage. */
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include "lib/breakdown.h"
#include "lib/clock.h"
#include "lib/scope.h"
#include "tests/unit/watched.h"

/* What a task of kernel_work adds to its own loop: its clone, its exit and the wait for it. */
#define SYSCALLS_PER_TASK 3

static uint64_t syscalls_of(const char *mode, long count, long each)
{
	return TALLY(count_work(need_probes(), mode, count, each), SYSCALLS);
}

static void n_more_syscalls_count_as_n_more(void **state)
{
	(void)state;
	assert_int_equal(syscalls_of("syscalls", 12345, 0) - syscalls_of("syscalls", 0, 0), 12345);
}

static void check_tasks(const char *mode)
{
	const long sizes[][2] = { { 1, 1000 },
				  { emulated() ? 10 : 100, 500 },
				  { emulated() ? 110 : 10000, 2 } };
	uint64_t base = syscalls_of(mode, 0, 0);

	for (size_t i = 0; i < KCOST_COUNT(sizes); i++) {
		long tasks = sizes[i][0], each = sizes[i][1];
		struct kcost_tally_sum sum = count_work(need_probes(), mode, tasks, each);

		assert_int_equal(TALLY(sum, SYSCALLS) - base, tasks * (each + SYSCALLS_PER_TASK));
		assert_int_equal(TALLY(sum, FORKS), *mode == 'c' ? tasks : 0);
	}
}

static void every_thread_is_counted(void **state)
{
	(void)state;
	check_tasks("threads");
}

static void every_child_of_a_fork_storm_is_counted(void **state)
{
	(void)state;
	check_tasks("children");
}

static void a_busy_neighbour_adds_no_syscalls(void **state)
{
	uint64_t alone = syscalls_of("naps", 20, 500);
	struct work watched = hold_work("syscalls", FOREVER, 0), unwatched;

	(void)state;
	unwatched = hold_work("syscalls", FOREVER, 0);
	watch_work(&watched, need_probes(), KCOST_WATCH_FROM_EXEC);
	release_work(&unwatched);
	release_work(&watched);
	await_syscalls(watched.watch, 1000);
	alone -= syscalls_of("naps", 20, 500);
	kill_work(&watched);
	kill_work(&unwatched);
	assert_int_equal(alone, 0);
}

static void counting_can_begin_at_the_exec(void **state)
{
	uint64_t from_exec = syscalls_of("syscalls", 0, 0);
	struct work work = hold_work("syscalls", 0, 0);

	(void)state;
	watch_work(&work, need_probes(), KCOST_WATCH_FROM_NOW);
	release_work(&work);
	/* The execve, and whichever of the child's own syscalls it had yet to make. */
	assert_in_range(TALLY(finish_work(&work), SYSCALLS), from_exec + 1, from_exec + 20);
}

struct usage_and_tally {
	struct rusage usage;
	struct kcost_tally_sum sum;
};

/* Both at one instant: no switch came between them. */
static struct usage_and_tally read_both(const struct kcost_watch *watch)
{
	struct usage_and_tally both;
	struct rusage again;

	do {
		getrusage(RUSAGE_THREAD, &both.usage);
		both.sum = snapshot(watch);
		getrusage(RUSAGE_THREAD, &again);
	} while (again.ru_nvcsw != both.usage.ru_nvcsw || again.ru_nivcsw != both.usage.ru_nivcsw);
	return both;
}

static void switches_agree_with_rusage(void **state)
{
	struct usage_and_tally begin, end;
	struct kcost_tally_sum window;
	struct kcost_watch *watch;
	struct work rival;

	(void)state;
	assert_ok(kcost_watch_thread(need_probes(), &watch));
	pin_to(sched_getcpu());
	rival = hold_work("syscalls", FOREVER, 0);
	release_work(&rival);
	begin = read_both(watch);
	for (int i = 0; i < 20; i++)
		usleep(300);
	do
		end = read_both(watch);
	while (end.usage.ru_nivcsw < begin.usage.ru_nivcsw + 3);
	kill_work(&rival);
	kcost_watch_close(watch);
	kcost_tally_subtract(&end.sum, &begin.sum, &window);
	assert_true(TALLY(window, SWITCHES_VOLUNTARY) > 0);
	assert_int_equal(TALLY(window, SWITCHES_VOLUNTARY),
			 end.usage.ru_nvcsw - begin.usage.ru_nvcsw);
	assert_int_equal(TALLY(window, SWITCHES_INVOLUNTARY),
			 end.usage.ru_nivcsw - begin.usage.ru_nivcsw);
	assert_int_equal(TALLY(window, MIGRATIONS), 0);
}

static void each_change_of_cpu_is_a_migration(void **state)
{
	struct kcost_tally_sum sum;
	struct kcost_watch *watch;
	int cpus[2];

	(void)state;
	need_two_cpus(cpus);
	pin_to(cpus[1]);
	assert_ok(kcost_watch_thread(need_probes(), &watch));
	for (int i = 0; i < 10; i++)
		pin_to(cpus[i % 2]);
	sum = snapshot(watch);
	kcost_watch_close(watch);
	assert_int_equal(TALLY(sum, MIGRATIONS), 10);
}

static void each_page_touched_is_a_fault(void **state)
{
	uint64_t few, many;

	(void)state;
	need_field(KCOST_TALLY_FAULTS);
	few = TALLY(count_work(need_probes(), "touch-pages", 1, 0), FAULTS);
	many = TALLY(count_work(need_probes(), "touch-pages", 2001, 0), FAULTS);
	/* The page cache decides how many faults a start-up takes. */
	assert_in_range(many - few, 2000 - 20, 2000 + 20);
}

static void a_sleeper_gains_next_to_no_time(void **state)
{
	const uint64_t sleep_ns = (emulated() ? 500 : 100) * MILLISECOND;
	struct kcost_tally_sum begin, window;
	struct kcost_watch *watch;
	int tries = 0;

	(void)state;
	need_field(KCOST_TALLY_SYS_NS);
	assert_ok(kcost_watch_thread(need_probes(), &watch));
	do { /* a hypervisor may stall us inside the syscall */
		begin = snapshot(watch);
		usleep(sleep_ns / 1000);
		window = since(watch, &begin);
	} while (TALLY(window, CPU_NS) >= sleep_ns / 100 && ++tries < 5);
	kcost_watch_close(watch);
	assert_true(window.at_ns >= sleep_ns);
	assert_in_range(TALLY(window, SYS_NS), 1, TALLY(window, CPU_NS));
	assert_true(TALLY(window, CPU_NS) < sleep_ns / 100);
}

static void every_2_ms_window_shows_its_system_time(void **state)
{
	struct kcost_watch *watch;

	(void)state;
	need_field(KCOST_TALLY_SYS_NS);
	assert_ok(kcost_watch_thread(need_probes(), &watch));
	for (int i = 0; i < 100; i++) {
		struct kcost_tally_sum begin = snapshot(watch), window;

		do {
			make_syscalls(100);
			window = since(watch, &begin);
		} while (window.at_ns < 2 * MILLISECOND);
		assert_in_range(TALLY(window, SYS_NS), TALLY(window, SYSCALLS),
				TALLY(window, CPU_NS));
		assert_in_range(TALLY(window, CPU_NS), 1, window.at_ns);
	}
	kcost_watch_close(watch);
}

static void a_syscall_that_straddles_a_window_is_clipped(void **state)
{
	struct work work;
	int inside_one_syscall = 0;

	(void)state;
	need_field(KCOST_TALLY_SYS_NS);
	work = hold_work("long-syscalls", FOREVER, 0);
	watch_work(&work, need_probes(), KCOST_WATCH_FROM_EXEC);
	release_work(&work);
	for (int i = 0; i < 20000 && inside_one_syscall < 20; i++) {
		uint64_t opened = kcost_clock_ns(CLOCK_MONOTONIC);
		struct kcost_tally_sum begin = snapshot(work.watch), window;

		usleep(200);
		window = since(work.watch, &begin);
		inside_one_syscall += !TALLY(window, SYSCALLS) && TALLY(window, SYS_NS) > 100000;
		assert_true(TALLY(window, SYS_NS) <= kcost_clock_ns(CLOCK_MONOTONIC) - opened);
	}
	kill_work(&work);
	assert_int_equal(inside_one_syscall, 20);
}

struct worker {
	pthread_t thread;
	long calls;
	uint64_t counted;
};

static void *count_own_syscalls(void *argument)
{
	struct worker *worker = argument;
	struct kcost_watch *outer, *inner;
	uint64_t before;

	if (kcost_watch_thread(need_probes(), &outer) || kcost_watch_thread(need_probes(), &inner))
		return NULL;
	kcost_watch_close(inner);
	before = kcost_watch_view(outer)->records->syscalls;
	make_syscalls(worker->calls);
	worker->counted = kcost_watch_view(outer)->records->syscalls - before;
	kcost_watch_close(outer);
	return NULL;
}

static void each_thread_watch_sees_its_own_thread_alone(void **state)
{
	struct worker workers[8];
	struct kcost_watch *creator;

	(void)state;
	assert_ok(kcost_watch_thread(need_probes(), &creator));
	for (size_t i = 0; i < KCOST_COUNT(workers); i++) {
		workers[i] = (struct worker){ .calls = 2000 + (long)i };
		pthread_create(&workers[i].thread, NULL, count_own_syscalls, &workers[i]);
	}
	for (size_t i = 0; i < KCOST_COUNT(workers); i++)
		pthread_join(workers[i].thread, NULL);
	for (size_t i = 0; i < KCOST_COUNT(workers); i++)
		assert_int_equal(workers[i].counted, workers[i].calls);
	assert_in_range(TALLY(snapshot(creator), SYSCALLS), KCOST_COUNT(workers), 1999);
	kcost_watch_close(creator);
}

static json_int_t total(json_t *breakdown, const char *group, const char *key)
{
	json_int_t sum = 0;
	const char *name;
	json_t *row;

	json_object_foreach(json_object_get(breakdown, group), name, row)
		sum += json_integer_value(json_object_get(row, key));
	return sum;
}

static void the_breakdown_names_syscalls_and_adds_up(void **state)
{
	static struct kcost_breakdown begin, end;
	json_auto_t *breakdown = NULL;
	struct kcost_probes *probes;
	struct kcost_tally_sum sum;
	struct work work;
	json_int_t calls;

	(void)state;
	need_probes();
	assert_ok(kcost_probes_acquire(KCOST_PROBES_BREAKDOWN, &probes));
	work = hold_work("children", 3, 10000);
	watch_work(&work, probes, KCOST_WATCH_FROM_EXEC);
	kcost_probes_release(probes);
	kcost_breakdown_read(work.watch, &begin);
	release_work(&work);
	assert_int_equal(waitid(P_PID, work.pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT), 0);
	do { /* until the last task has left its CPU */
		usleep(1000);
		sum = snapshot(work.watch);
		kcost_breakdown_read(work.watch, &end);
	} while (TALLY(snapshot(work.watch), CPU_NS) != TALLY(sum, CPU_NS));
	finish_work(&work);
	breakdown = kcost_breakdown_json(&begin, &end);
	assert_int_equal(
		json_unpack(breakdown, "{s:{s:{s:I}}}", "syscalls", "getppid", "count", &calls), 0);
	assert_int_equal(calls, 30000);
	assert_int_equal(total(breakdown, "syscalls", "count"), TALLY(sum, SYSCALLS));
	assert_int_equal(total(breakdown, "syscalls", "ns"), TALLY(sum, SYS_NS));
	assert_int_equal(total(breakdown, "irqs", "count"), TALLY(sum, IRQS));
	assert_int_equal(total(breakdown, "irqs", "ns"), TALLY(sum, IRQ_NS));
}

static void the_calibration_is_measured(void **state)
{
	const struct kcost_calibration *calibration = kcost_probes_calibration(need_probes());

	(void)state;
	need_field(KCOST_TALLY_SYS_NS);
	assert_in_range(calibration->missed_ps, 1000, 1000 * MILLISECOND);
	assert_in_range(calibration->included_ps, 1000, 1000 * MILLISECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(n_more_syscalls_count_as_n_more),
		cmocka_unit_test(every_thread_is_counted),
		cmocka_unit_test(every_child_of_a_fork_storm_is_counted),
		cmocka_unit_test(a_busy_neighbour_adds_no_syscalls),
		cmocka_unit_test(counting_can_begin_at_the_exec),
		cmocka_unit_test_teardown(switches_agree_with_rusage, unpin),
		cmocka_unit_test_teardown(each_change_of_cpu_is_a_migration, unpin),
		cmocka_unit_test(each_page_touched_is_a_fault),
		cmocka_unit_test(a_sleeper_gains_next_to_no_time),
		cmocka_unit_test(every_2_ms_window_shows_its_system_time),
		cmocka_unit_test(a_syscall_that_straddles_a_window_is_clipped),
		cmocka_unit_test(each_thread_watch_sees_its_own_thread_alone),
		cmocka_unit_test(the_breakdown_names_syscalls_and_adds_up),
		cmocka_unit_test(the_calibration_is_measured),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
