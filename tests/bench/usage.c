// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * usage all|own COMMAND...: prints a command's wall time, CPU time and peak memory; "own" leaves
 * out what kcost starts. A large parent cannot do this itself, as ru_maxrss survives an exec.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/files.h"
#include "tests/bench/bench.h"

struct usage {
	uint64_t cpu_ns, peak_bytes;
};

static pid_t start(char **command)
{
	posix_spawn_file_actions_t silence;
	pid_t pid;

	posix_spawn_file_actions_init(&silence);
	posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	require(!posix_spawnp(&pid, command[0], &silence, NULL, command, environ), "cannot run it");
	return pid;
}

static struct usage read_own(pid_t pid)
{
	char status[4096];
	const char *peak;
	clockid_t clock;

	kcost_read_text(status, sizeof(status), "/proc/%d/status", pid);
	peak = kcost_text_field(status, "VmHWM");
	require(peak && !clock_getcpuclockid(pid, &clock), "cannot read its usage");
	return (struct usage){ kcost_clock_ns(clock), strtoull(peak, NULL, 10) * 1024 };
}

/* kcost forks at once, and does its work in the child. */
static pid_t find_worker(pid_t keeper)
{
	char children[64] = "";

	for (int try = 0; try < 10000 && !*children; try++) {
		usleep(100);
		kcost_read_text(children, sizeof(children), "/proc/%d/task/%d/children", keeper,
				keeper);
	}
	return (pid_t)strtol(children, NULL, 10);
}

/* A process's own peak is gone once it has exited, so this stops it on its way out. */
static int await_own(pid_t keeper, struct usage *usage)
{
	pid_t worker = find_worker(keeper);
	int status;

	require(!ptrace(PTRACE_SEIZE, worker, NULL, (long)PTRACE_O_TRACEEXIT), "cannot trace it");
	while (waitpid(worker, &status, 0) == worker && WIFSTOPPED(status)) {
		bool exits = status >> 16 == PTRACE_EVENT_EXIT;

		if (exits)
			*usage = read_own(worker);
		ptrace(PTRACE_CONT, worker, NULL, (long)(exits ? 0 : WSTOPSIG(status)));
	}
	require(waitpid(keeper, &status, 0) == keeper, "cannot wait");
	return status;
}

static int await_all(pid_t pid, struct usage *usage)
{
	struct rusage all;
	int status;

	require(wait4(pid, &status, 0, &all) == pid, "cannot wait");
	usage->cpu_ns = kcost_timeval_ns(all.ru_utime) + kcost_timeval_ns(all.ru_stime);
	usage->peak_bytes = (uint64_t)all.ru_maxrss * 1024;
	return status;
}

int main(int argc, char **argv)
{
	require(argc > 2, "usage: usage all|own COMMAND...");

	struct usage usage = { 0 };
	uint64_t start_ns = now_ns();
	int status = (strcmp(argv[1], "own") ? await_all : await_own)(start(argv + 2), &usage);

	printf("{\"ns\": %lu, \"cpu_ns\": %lu, \"bytes\": %lu}\n", now_ns() - start_ns,
	       usage.cpu_ns, usage.peak_bytes);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
