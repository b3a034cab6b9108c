// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Windows over a real PMU driver, in a guest whose instruction counts are exact.
 * pmu_counts CASE runs one case; pmu_counts loop TURNS is the subject of the trees.
 */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/document.h"
#include "lib/files.h"
#include "lib/group.h"
#include "lib/known_work.h"
#include "lib/meter.h"
#include "lib/self_test.h"
#include "tests/unit/watched.h"

#define TURNS 1000000L
/* Long enough for the kernel to rotate its groups a few times. */
#define LONG_TURNS 30000000L
#define COUNTERS 6
#define WHOLE_CPU (-1)
#define UNIMPLEMENTED_EVENT 0x03

static char own_path[4096];

/* Takes every counter. A task's groups take turns, while one for the whole CPU never gives way. */
static void open_rival(pid_t pid)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS };
	int leader = syscall(SYS_perf_event_open, &attr, pid, 0, -1, 0);

	for (int i = 1; i < COUNTERS; i++)
		assert_true(syscall(SYS_perf_event_open, &attr, pid, 0, leader, 0) >= 0);
}

static struct kcost_meter *open_meter(void)
{
	struct kcost_meter *meter;

	assert_ok(kcost_meter_open(&(struct kcost_meter_options){ .no_probes = true }, &meter));
	return meter;
}

static json_t *count_tree(struct kcost_meter *meter, long turns, bool with_rival)
{
	struct work held = hold_program(own_path, "loop", turns, 0);
	json_t *run = json_object();
	struct kcost_tree *tree;

	if (with_rival)
		open_rival(held.pid);
	assert_ok(kcost_tree_attach(meter, held.pid, -1, 0, &tree));
	assert_ok(kcost_tree_begin_at_exec(tree));
	release_work(&held);
	wait4(held.pid, NULL, 0, &held.usage);
	assert_ok(kcost_tree_end(tree));
	assert_ok(kcost_tree_record(tree, &held.usage, run));
	kcost_tree_close(tree);
	return run;
}

static struct kcost_session *session;

static struct kcost_region *open_region(const char *name)
{
	struct kcost_region *region;

	if (!session)
		assert_ok(
			kcost_open(&(struct kcost_options){ .flags = KCOST_NO_PROBES }, &session));
	assert_ok(kcost_region_get(session, name, &region));
	return region;
}

__attribute__((noinline)) static int count_region(struct kcost_region *region, long turns,
						  uint64_t *instructions)
{
	assert_ok(kcost_reset(region));
	kcost_begin(region);
	kcost_known_loop(turns);
	assert_ok(kcost_end(region));
	return kcost_read(region, "instructions", instructions);
}

/* An interrupt can make a clock or a counter be read twice, so the least of three. */
static uint64_t least_of_region(struct kcost_region *region, long turns)
{
	uint64_t least = UINT64_MAX, count;

	for (int i = 0; i < 3; i++) {
		assert_ok(count_region(region, turns, &count));
		least = count < least ? count : least;
	}
	return least;
}

static long read_syscalls(void)
{
	char text[512];

	assert_true(kcost_read_text(text, sizeof(text), "/proc/thread-self/io"));
	return atol(kcost_text_field(text, "syscr"));
}

static void region_is_exact(void **state)
{
	struct kcost_region *region = open_region("loop");
	uint64_t once = least_of_region(region, TURNS), overhead;
	long user_access, reads = read_syscalls();

	(void)state;
	assert_int_equal(least_of_region(region, 3 * TURNS) - once, 4 * TURNS);
	for (int i = 0; i < 100; i++)
		least_of_region(region, 1);
	assert_true(kcost_read_number("/proc/sys/kernel/perf_user_access", &user_access));
	assert_int_equal(read_syscalls() - reads < 100, user_access);
	assert_ok(kcost_overhead(session, "instructions", &overhead));
	assert_in_range(once - 2 * TURNS, overhead, overhead + 10);
	print_message("an empty region reads %lu instructions\n", overhead);
}

static void region_drops_a_multiplexed_count(void **state)
{
	struct kcost_region *region = open_region("loop");
	uint64_t count;

	(void)state;
	assert_ok(count_region(region, LONG_TURNS, &count));
	open_rival(KCOST_THIS_THREAD);
	assert_int_equal(count_region(region, LONG_TURNS, &count), KCOST_UNAVAILABLE);
	assert_non_null(strstr(kcost_error(), "multiplexed"));
}

static void tree_drops_a_multiplexed_count(void **state)
{
	struct kcost_meter *meter = open_meter();
	json_t *run, *group;

	(void)state;
	run = count_tree(meter, LONG_TURNS, true);
	group = json_array_get(value_at(run, "groups"), 0);
	assert_in_range(integer_at(group, "running_ns"), 1, integer_at(group, "enabled_ns") - 1);
	assert_true(json_is_null(json_object_get(value_at(run, "readings"), "instructions")));
	assert_non_null(strstr(text_at(run, "dropped.instructions"), "multiplexed"));
}

static void a_group_that_never_runs_gives_no_zeros(void **state)
{
	struct kcost_meter *meter = open_meter();
	json_t *raw = json_object();

	(void)state;
	open_rival(WHOLE_CPU);
	assert_non_null(
		strstr(text_at(count_tree(meter, TURNS, false), "dropped.instructions"), "never"));
	kcost_meter_describe(open_meter(), raw);
	assert_non_null(strstr(text_at(raw, "columns.instructions.why"), "never get"));
}

static void self_test_catches_a_dead_and_a_wrong_event(void **state)
{
	struct kcost_event event;
	struct kcost_pmu pmu;

	(void)state;
	assert_ok(kcost_pmu_of_cpu(0, &pmu));
	assert_ok(kcost_event_find("instructions", &pmu, &event));
	assert_ok(kcost_self_test(&event));
	event.trigger = KCOST_TRIGGER_ONCE_A_TURN;
	assert_int_equal(kcost_self_test(&event), KCOST_UNAVAILABLE);
	assert_non_null(strstr(kcost_error(), "in a loop of 100000"));
	event = (struct kcost_event){ "r03", PERF_TYPE_RAW, UNIMPLEMENTED_EVENT, .user = true,
				      .trigger = KCOST_TRIGGER_MIXED_WORK };
	assert_int_equal(kcost_self_test(&event), KCOST_UNAVAILABLE);
	assert_non_null(strstr(kcost_error(), "counts nothing"));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(region_is_exact),
		cmocka_unit_test(region_drops_a_multiplexed_count),
		cmocka_unit_test(tree_drops_a_multiplexed_count),
		cmocka_unit_test(a_group_that_never_runs_gives_no_zeros),
		cmocka_unit_test(self_test_catches_a_dead_and_a_wrong_event),
	};

	if (argc > 2) {
		kcost_known_loop(atol(argv[2]));
		return 0;
	}
	if (argc < 2 || !realpath("/proc/self/exe", own_path))
		return 2;
	cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
