// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "tests/unit/watched.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/clock.h"
#include "lib/scope.h"

static struct kcost_probes *shared_probes;
static cpu_set_t allowed_cpus;

void skip_because(const char *reason)
{
	print_message("%s\n", reason);
	skip();
}

struct kcost_probes *need_probes(void)
{
	if (shared_probes || !kcost_probes_acquire(0, &shared_probes))
		return shared_probes;
	if (strstr(kcost_error(), "CAP_BPF") || access("/sys/kernel/btf/vmlinux", F_OK))
		skip_because(kcost_error());
	fail_msg("%s", kcost_error());
	return NULL;
}

int release_probes(void **state)
{
	(void)state;
	kcost_probes_release(KCOST_TAKE(shared_probes));
	return 0;
}

void need_privilege(void)
{
	need_probes();
	if (geteuid())
		skip_because("only root can set this test up");
}

void need_field(enum kcost_tally_field field)
{
	const char *why = kcost_probes_why_absent(need_probes(), field);

	if (why)
		skip_because(why);
}

__attribute__((constructor)) static void note_allowed_cpus(void)
{
	sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus);
}

void need_two_cpus(int cpus[2])
{
	if (CPU_COUNT(&allowed_cpus) < 2)
		skip_because("this test needs two CPUs");
	for (int cpu = 0, found = 0; found < 2; cpu++)
		if (CPU_ISSET(cpu, &allowed_cpus))
			cpus[found++] = cpu;
}

void pin_to(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	assert_int_equal(sched_setaffinity(0, sizeof(only), &only), 0);
}

int unpin(void **state)
{
	(void)state;
	return sched_setaffinity(0, sizeof(allowed_cpus), &allowed_cpus);
}

bool emulated(void)
{
	return getenv("KCOST_EMULATED");
}

const char *work_path(void)
{
	static char path[PATH_MAX];
	const char *build = getenv("KCOST_BUILD");

	snprintf(path, sizeof(path), "%s/tests/subjects/kernel_work", build ? build : "build");
	return path;
}

struct work hold_program(const char *path, const char *mode, long count, long each)
{
	char count_text[24], each_text[24], byte;
	struct work work = { 0 };
	int gate[2];

	snprintf(count_text, sizeof(count_text), "%ld", count);
	snprintf(each_text, sizeof(each_text), "%ld", each);
	assert_int_equal(pipe2(gate, O_CLOEXEC), 0);
	work.pid = fork();
	assert_true(work.pid >= 0);
	if (!work.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* Where its libraries land decides how many munmaps the loader makes. */
		personality(ADDR_NO_RANDOMIZE);
		close(gate[1]);
		if (read(gate[0], &byte, 1) == 1)
			execl(path, path, mode, count_text, each_text, NULL);
		_exit(127);
	}
	close(gate[0]);
	work.gate = gate[1];
	return work;
}

struct work hold_work(const char *mode, long count, long each)
{
	return hold_program(work_path(), mode, count, each);
}

void watch_work(struct work *work, struct kcost_probes *probes, enum kcost_watch_start start)
{
	assert_ok(kcost_watch_tree(probes, work->pid, start, &work->watch));
}

void release_work(struct work *work)
{
	assert_int_equal(write(work->gate, "", 1), 1);
	kcost_close_fd(&work->gate);
}

struct kcost_tally_sum finish_work(struct work *work)
{
	struct kcost_tally_sum sum;
	int status;

	assert_int_equal(wait4(work->pid, &status, 0, &work->usage), work->pid);
	assert_int_equal(status, 0);
	sum = snapshot(work->watch);
	kcost_watch_close(KCOST_TAKE(work->watch));
	return sum;
}

void kill_work(struct work *work)
{
	kill(work->pid, SIGKILL);
	waitpid(work->pid, NULL, 0);
	kcost_close_fd(&work->gate);
	kcost_watch_close(KCOST_TAKE(work->watch));
}

struct kcost_tally_sum count_work(struct kcost_probes *probes, const char *mode, long count,
				  long each)
{
	struct work work = hold_work(mode, count, each);
	struct kcost_tally_sum sum;

	watch_work(&work, probes, KCOST_WATCH_FROM_EXEC);
	release_work(&work);
	sum = finish_work(&work);
	assert_int_equal(TALLY(sum, LOST), 0);
	return sum;
}

struct kcost_tally_sum snapshot(const struct kcost_watch *watch)
{
	struct kcost_tally_sum sum;

	kcost_tally_read(kcost_watch_view(watch), &sum);
	return sum;
}

struct kcost_tally_sum since(const struct kcost_watch *watch, const struct kcost_tally_sum *begin)
{
	struct kcost_tally_sum end = snapshot(watch), window;

	kcost_tally_subtract(&end, begin, &window);
	return window;
}

void await_syscalls(const struct kcost_watch *watch, uint64_t count)
{
	for (int naps = 0; TALLY(snapshot(watch), SYSCALLS) < count; naps++) {
		assert_true(naps < 30000);
		usleep(1000);
	}
}

void make_syscalls(long count)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
}

void spin_for(uint64_t ns)
{
	uint64_t end = kcost_clock_ns(CLOCK_MONOTONIC) + ns;

	/* Mostly in the loop: where the clock is not in the vDSO, reading it is a syscall. */
	while (kcost_clock_ns(CLOCK_MONOTONIC) < end)
		for (volatile int turn = 0; turn < 10000; turn++)
			;
}

static void die(int signal)
{
	_exit(128 + signal);
}

void in_child(void (*body)(void))
{
	int status;
	pid_t child;

	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (!child) {
		/* Or cmocka would go on with the other tests in this copy too. */
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		signal(SIGSEGV, die);
		signal(SIGABRT, die);
		body();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}
