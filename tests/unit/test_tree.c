// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Tree windows on this machine's own sources. */
#include <bpf/bpf.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/document.h"
#include "lib/meter.h"
#include "lib/scope.h"
#include "lib/window.h"
#include "tests/unit/descriptors.h"
#include "tests/unit/watched.h"

static uint64_t skipped_probes;

/* Stands in front of libbpf's, to play a kernel that skipped the probe which sees syscalls. */
int bpf_obj_get_info_by_fd(int fd, void *info, __u32 *size)
{
	__typeof__(bpf_obj_get_info_by_fd) *real = dlsym(RTLD_NEXT, "bpf_obj_get_info_by_fd");
	struct bpf_prog_info *program = info;
	int status = real(fd, info, size);

	if (!status && skipped_probes && !strcmp(program->name, "kcost_sys_enter"))
		program->recursion_misses += skipped_probes;
	return status;
}

static int count_mappings(void)
{
	g_autofree char *maps = NULL;
	int count = 0;

	g_file_get_contents("/proc/self/maps", &maps, NULL, NULL);
	for (const char *at = maps; (at = strstr(at, "anon_inode:")); at++)
		count++;
	return count;
}

static void take_windows(struct kcost_meter *meter, const struct work *held, int count)
{
	for (int i = 0; i < count; i++) {
		json_auto_t *run = json_object();
		struct kcost_tree *tree;

		assert_ok(kcost_tree_attach(meter, held->pid, -1, 0, &tree));
		assert_ok(kcost_tree_begin(tree));
		assert_ok(kcost_tree_end(tree));
		assert_ok(kcost_tree_record(tree, &held->usage, run));
		kcost_tree_close(tree);
	}
}

/* Under a sanitizer the heap's figure stands still, and its own leak check takes over. */
static void check_for_leaks(struct kcost_meter_options options)
{
	int descriptors = count_descriptors(), mappings = count_mappings();
	struct work held = hold_work("syscalls", 0, 0);
	struct kcost_meter *meter;
	size_t heap_bytes;

	assert_ok(kcost_meter_open(&options, &meter));
	take_windows(meter, &held, 20);
	heap_bytes = mallinfo2().uordblks;
	take_windows(meter, &held, 1000);
	/* Under the 32 bytes a window of even the smallest leak; malloc's caches do move. */
	assert_true(mallinfo2().uordblks < heap_bytes + 16000);
	kcost_meter_close(meter);
	release_work(&held);
	waitpid(held.pid, NULL, 0);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(), mappings);
}

static void a_thousand_windows_leak_nothing(void **state)
{
	(void)state;
	check_for_leaks((struct kcost_meter_options){ .no_probes = true, .everyday = true });
}

static void a_thousand_windows_with_probes_leak_nothing(void **state)
{
	(void)state;
	need_probes();
	check_for_leaks((struct kcost_meter_options){ .breakdown = true });
}

static void a_window_that_never_opens_reads_null(void **state)
{
	struct work held = hold_work("syscalls", 0, 0);
	json_auto_t *run = json_object();
	struct kcost_meter *meter;
	struct kcost_tree *tree;

	(void)state;
	assert_ok(kcost_meter_open(&(struct kcost_meter_options){ .no_probes = true }, &meter));
	assert_int_equal(kcost_tree_attach(meter, held.pid, -1, 99, &tree), KCOST_BAD_INPUT);
	assert_ok(kcost_tree_attach(meter, held.pid, -1, 0, &tree));
	assert_int_equal(kcost_tree_end(tree), KCOST_BAD_INPUT);
	release_work(&held);
	wait4(held.pid, NULL, 0, &held.usage);
	assert_ok(kcost_tree_record(tree, &held.usage, run));
	assert_true(json_is_null(json_object_get(value_at(run, "readings"), "cpu_ns")));
	assert_string_equal(text_at(run, "dropped.wall_ns"), "the window was never opened");
	kcost_tree_close(tree);
	kcost_meter_close(meter);
}

static void probes_that_the_kernel_skipped_in_the_run_are_reported_lost(void **state)
{
	json_auto_t *run = NULL;
	struct kcost_meter *meter;
	struct kcost_tree *tree;

	(void)state;
	need_probes();

	struct work held = hold_work("syscalls", 0, 0);

	assert_ok(kcost_meter_open(&(struct kcost_meter_options){ 0 }, &meter));
	run = json_object();
	skipped_probes = 1000000;
	assert_ok(kcost_tree_attach(meter, held.pid, -1, 0, &tree));
	assert_ok(kcost_tree_begin_at_exec(tree));
	release_work(&held);
	wait4(held.pid, NULL, 0, &held.usage);
	skipped_probes += 50000;
	assert_ok(kcost_tree_end(tree));
	assert_ok(kcost_tree_record(tree, &held.usage, run));
	skipped_probes = 0;
	/* A busy machine adds real ones. */
	assert_in_range(integer_at(run, "lost"), 50000, 99999);
	kcost_tree_close(tree);
	kcost_meter_close(meter);
}

/* A software event has no register, so every peek at it misses, as at a multiplexed group. */
static void reading_a_group_that_is_off_the_pmu_adds_no_syscalls(void **state)
{
	static struct perf_event_mmap_page no_register;
	static struct kcost_plan plan = { .size = 1 };
	struct kcost_event clock =
		kcost_event_software("task-clock", PERF_COUNT_SW_TASK_CLOCK, false);
	struct kcost_taps taps = { .peeks = true, .hardware.plan = &plan };
	struct kcost_sample begin = { 0 }, end = { 0 };

	(void)state;
	assert_ok(kcost_watch_thread(need_probes(), &taps.watch));
	taps.probes.view = *kcost_watch_view(taps.watch);
	assert_ok(kcost_group_open(&clock, 1, KCOST_THIS_THREAD, &taps.hardware.groups[0]));
	taps.hardware.groups[0].pages[0] = &no_register;
	assert_ok(kcost_window_begin(&taps, &begin));
	make_syscalls(3);
	assert_ok(kcost_window_end(&taps, &end));
	kcost_taps_disown(&taps);
	kcost_taps_close(&taps);
	assert_int_equal(TALLY(end.probes, SYSCALLS) - TALLY(begin.probes, SYSCALLS), 3);
	assert_in_range(begin.hardware[0].values[0], 1, end.hardware[0].values[0] - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thousand_windows_leak_nothing),
		cmocka_unit_test(a_thousand_windows_with_probes_leak_nothing),
		cmocka_unit_test(a_window_that_never_opens_reads_null),
		cmocka_unit_test(probes_that_the_kernel_skipped_in_the_run_are_reported_lost),
		cmocka_unit_test(reading_a_group_that_is_off_the_pmu_adds_no_syscalls),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
