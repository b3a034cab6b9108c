// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Subjects that are hard to follow, and slots that are used again. */
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <bpf/bpf.h>
#include <glib.h>

#include "lib/probes_parts.h"
#include "lib/scope.h"
#include "tests/unit/watched.h"

#define NOBODY 65534

static void an_exec_from_a_thread_is_followed(void **state)
{
	struct kcost_probes *probes = need_probes();
	struct work work = hold_work("exec-from-thread", FOREVER, 0);

	(void)state;
	watch_work(&work, probes, KCOST_WATCH_FROM_EXEC);
	release_work(&work);
	await_syscalls(work.watch, 20000); /* the leader makes none while it waits to be replaced */
	assert_int_equal(TALLY(snapshot(work.watch), LOST), 0);
	kill_work(&work);
}

static uint64_t privileged_execs_of(const char *path)
{
	struct work work = hold_program(path, "syscalls", 5000, 0);
	struct kcost_tally_sum sum;

	watch_work(&work, need_probes(), KCOST_WATCH_FROM_EXEC);
	release_work(&work);
	sum = finish_work(&work);
	assert_true(TALLY(sum, SYSCALLS) > 5000);
	return TALLY(sum, PRIVILEGED_EXECS);
}

static void a_setuid_exec_is_flagged_and_still_counted(void **state)
{
	g_autofree char *image = NULL;
	char path[32];
	KCOST_AUTO_FD int writable = -1, copy = -1;
	struct statvfs mount;
	gsize size;

	(void)state;
	need_privilege();
	/* A copy with no name, so that no setuid file can be left behind. */
	writable = open("/tmp", O_TMPFILE | O_WRONLY, 0755);
	if (fstatvfs(writable, &mount) || mount.f_flag & (ST_NOSUID | ST_NOEXEC))
		skip_because("/tmp cannot hold a setuid program");
	assert_true(g_file_get_contents(work_path(), &image, &size, NULL));
	assert_int_equal(write(writable, image, size), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", writable);
	copy = open(path, O_RDONLY);
	kcost_close_fd(&writable);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	assert_int_equal(privileged_execs_of(path), 0);
	assert_int_equal(fchown(copy, NOBODY, NOBODY), 0);
	assert_int_equal(fchmod(copy, S_ISUID | 0755), 0);
	assert_int_equal(privileged_execs_of(path), 1);
}

static void reuse_pid(pid_t pid)
{
	struct clone_args twin = { .exit_signal = SIGCHLD,
				   .set_tid = (uintptr_t)&pid,
				   .set_tid_size = 1 };
	long born = syscall(SYS_clone3, &twin, sizeof(twin));

	if (!born) {
		make_syscalls(1000);
		syscall(SYS_exit_group, 0);
	}
	assert_int_equal(born, pid);
	assert_int_equal(waitpid(pid, NULL, 0), pid);
}

static void count_as_init(void)
{
	struct kcost_probes *probes;
	struct kcost_tally_sum begin;
	struct work work;

	assert_int_equal(getpid(), 1);
	assert_ok(kcost_probes_acquire(0, &probes));
	assert_int_equal(TALLY(count_work(probes, "children", 3, 1000), SYSCALLS) -
				 TALLY(count_work(probes, "children", 3, 0), SYSCALLS),
			 3000);
	work = hold_work("syscalls", 0, 0);
	watch_work(&work, probes, KCOST_WATCH_FROM_EXEC);
	release_work(&work);
	assert_int_equal(waitpid(work.pid, NULL, 0), work.pid);
	begin = snapshot(work.watch);
	reuse_pid(work.pid);
	assert_int_equal(TALLY(since(work.watch, &begin), SYSCALLS), 0);
}

static void enter_pid_namespace(void)
{
	assert_int_equal(unshare(CLONE_NEWPID), 0);
	in_child(count_as_init);
}

static void counts_are_exact_in_a_pid_namespace_and_ignore_a_reused_pid(void **state)
{
	(void)state;
	need_privilege();
	in_child(enter_pid_namespace);
}

static void read_own_cpu_time(void)
{
	struct kcost_probes *probes;
	struct kcost_watch *watch;

	assert_ok(kcost_probes_acquire(0, &probes));
	assert_ok(kcost_watch_thread(probes, &watch));
	spin_for(5 * MILLISECOND);
	assert_in_range(TALLY(snapshot(watch), CPU_NS), 1, 100000 * MILLISECOND);
}

static void enter_time_namespace(void)
{
	const char offset[] = "monotonic 86400 0";

	assert_int_equal(unshare(CLONE_NEWTIME), 0);
	assert_true(write(open("/proc/self/timens_offsets", O_WRONLY), offset, strlen(offset)) > 0);
	in_child(read_own_cpu_time);
}

static void a_time_namespace_does_not_shift_a_running_stopwatch(void **state)
{
	(void)state;
	need_privilege();
	need_field(KCOST_TALLY_CPU_NS);
	if (access("/proc/self/timens_offsets", F_OK))
		skip_because("this kernel has no time namespaces");
	in_child(enter_time_namespace);
}

static struct kcost_watch *outer_watch;

static void watch_self_inside_a_tree(void)
{
	struct kcost_probes *own;
	struct kcost_watch *inner;
	uint64_t inner_before, outer_before;

	assert_ok(kcost_probes_acquire(0, &own));
	assert_ptr_not_equal(own, need_probes());
	assert_int_equal(kcost_watch_thread(need_probes(), &inner), KCOST_BAD_INPUT);
	assert_ok(kcost_watch_thread(own, &inner));
	inner_before = TALLY(snapshot(inner), SYSCALLS);
	outer_before = TALLY(snapshot(outer_watch), SYSCALLS);
	make_syscalls(1000);
	assert_true(TALLY(snapshot(outer_watch), SYSCALLS) - outer_before >= 1000);
	assert_in_range(TALLY(snapshot(inner), SYSCALLS) - inner_before, 1000, 1020);
	kcost_watch_close(outer_watch);
}

static void a_thread_can_be_in_the_tree_of_other_probes(void **state)
{
	uint64_t before;

	(void)state;
	assert_ok(kcost_watch_tree(need_probes(), getpid(), KCOST_WATCH_FROM_NOW, &outer_watch));
	/* We were on a CPU when we were marked, and need no switch to be noticed. */
	make_syscalls(10);
	assert_true(TALLY(snapshot(outer_watch), SYSCALLS) >= 10);
	in_child(watch_self_inside_a_tree);
	before = TALLY(snapshot(outer_watch), SYSCALLS);
	make_syscalls(10);
	assert_true(TALLY(snapshot(outer_watch), SYSCALLS) >= before + 10);
	kcost_watch_close(outer_watch);
}

static void a_straggler_is_never_counted_in_a_later_window(void **state)
{
	struct kcost_probes *probes = need_probes();
	struct work straggler = hold_work("syscalls", FOREVER, 0),
		    idle = hold_work("syscalls", 0, 0);
	const volatile struct kcost_tally *its_records;
	int reuses = 0;

	(void)state;
	watch_work(&straggler, probes, KCOST_WATCH_FROM_EXEC);
	its_records = kcost_watch_view(straggler.watch)->records;
	release_work(&straggler);
	await_syscalls(straggler.watch, 1000);
	kcost_watch_close(KCOST_TAKE(straggler.watch));
	usleep(20000);
	for (int i = 0; i < (emulated() ? 100 : 2000); i++) {
		watch_work(&idle, probes, KCOST_WATCH_FROM_EXEC);
		if (kcost_watch_view(idle.watch)->records == its_records && reuses++ < 5)
			usleep(5000);
		assert_int_equal(TALLY(snapshot(idle.watch), SYSCALLS), 0);
		assert_int_equal(TALLY(snapshot(idle.watch), CPU_NS), 0);
		kcost_watch_close(KCOST_TAKE(idle.watch));
	}
	kill_work(&straggler);
	kill_work(&idle);
	assert_true(reuses >= 5);
}

static void running_out_of_slots_is_an_error_and_passes(void **state)
{
	struct kcost_probes *probes = need_probes();
	struct work idle = hold_work("syscalls", 0, 0);
	struct kcost_watch *watches[64];
	size_t open = 0;

	(void)state;
	while (!kcost_watch_tree(probes, idle.pid, KCOST_WATCH_FROM_EXEC, &watches[open]))
		assert_true(++open < KCOST_COUNT(watches));
	assert_non_null(strstr(kcost_error(), "at most 16 processes"));
	while (open)
		kcost_watch_close(watches[--open]);
	watch_work(&idle, probes, KCOST_WATCH_FROM_EXEC);
	kill_work(&idle);
	assert_int_equal(kcost_watch_tree(probes, idle.pid, KCOST_WATCH_FROM_NOW, watches),
			 KCOST_SYSTEM);
}

static void a_task_whose_mark_cannot_be_read_is_reported_lost(void **state)
{
	struct kcost_probes *probes = need_probes();
	KCOST_AUTO_FD int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	uint64_t lost = 0;

	(void)state;
	/* A switch in the midst of the deletion can hide it. */
	for (int try = 0; try < 10 && !lost; try++) {
		struct kcost_watch *watch;

		assert_ok(kcost_watch_thread(probes, &watch));
		assert_int_equal(bpf_map_delete_elem(probes->marks_fd, &self), 0);
		usleep(2000);
		lost = TALLY(snapshot(watch), LOST);
		kcost_watch_close(watch);
	}
	assert_int_equal(lost, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exec_from_a_thread_is_followed),
		cmocka_unit_test(a_setuid_exec_is_flagged_and_still_counted),
		cmocka_unit_test(counts_are_exact_in_a_pid_namespace_and_ignore_a_reused_pid),
		cmocka_unit_test(a_time_namespace_does_not_shift_a_running_stopwatch),
		cmocka_unit_test(a_thread_can_be_in_the_tree_of_other_probes),
		cmocka_unit_test(a_straggler_is_never_counted_in_a_later_window),
		cmocka_unit_test(running_out_of_slots_is_an_error_and_passes),
		cmocka_unit_test(a_task_whose_mark_cannot_be_read_is_reported_lost),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
