// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * bare_stat clock|all COMMAND...: the least that counting a command can cost. "clock" opens the
 * task clock alone. "all" makes the processes and events that `kcost stat --no-probes` makes.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/bench/bench.h"

static int open_event(uint64_t config, pid_t pid, int leader)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(event),
					 .config = config,
					 .disabled = leader < 0,
					 .enable_on_exec = leader < 0,
					 .inherit = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &event, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);

	require(fd >= 0, "cannot open an event");
	return fd;
}

static pid_t hold(char **command, const int gate[2])
{
	pid_t pid = fork();
	char go;

	require(pid >= 0, "cannot fork");
	if (pid)
		return pid;
	require(read(gate[0], &go, 1) == 1, "never released");
	execvp(command[0], command);
	err(1, "cannot run %s", command[0]);
}

int main(int argc, char **argv)
{
	require(argc > 2, "usage: bare_stat clock|all COMMAND...");

	bool all = !strcmp(argv[1], "all");
	int gate[2], status;
	uint64_t cpu_ns;

	if (all && fork())
		_exit(wait(&status) < 0 || status);
	require(!pipe(gate), "cannot make a pipe");

	pid_t subject = hold(argv + 2, gate);
	int task_clock = open_event(PERF_COUNT_SW_TASK_CLOCK, subject, -1);

	if (all) {
		open_event(PERF_COUNT_SW_PAGE_FAULTS, subject, task_clock);
		open_event(PERF_COUNT_SW_PAGE_FAULTS, subject, task_clock);
		open_event(PERF_COUNT_SW_CPU_MIGRATIONS, subject, task_clock);
	}
	require(write(gate[1], "", 1) == 1 && wait(&status) == subject, "lost the command");
	require(read(task_clock, &cpu_ns, sizeof(cpu_ns)) > 0 && cpu_ns, "counted nothing");
	fprintf(stderr, "%lu\n", cpu_ns);
	return status != 0;
}
