// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Starting a process, held before its exec. */
#include "measure/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "lib/error.h"
#include "lib/invoker.h"
#include "measure/cpus.h"
#include "measure/stop.h"

/* What the child sends once it is ready, and again if it cannot exec. */
struct word {
	int status;
	char message[512];
};

struct child_ends {
	int gate;
	int streams[3];
};

static void close_child_ends(struct child_ends *ends)
{
	kcost_close_fd(&ends->gate);
	for (int i = 0; i < 3; i++)
		kcost_close_fd(&ends->streams[i]);
}

static int open_pipe(int *ours, int *theirs, bool we_write)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	*ours = ends[we_write];
	*theirs = ends[!we_write];
	return fcntl(*ours, F_SETFL, O_NONBLOCK);
}

static int open_ends(struct process *process, struct child_ends *child)
{
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate))
		return -1;
	process->gate = gate[0];
	child->gate = gate[1];
	if (process->streams == PROCESS_INHERIT)
		return 0;
	if (open_pipe(&process->error_output, &child->streams[STDERR_FILENO], false))
		return -1;
	if (process->streams == PROCESS_PIPED)
		return open_pipe(&process->input, &child->streams[STDIN_FILENO], true) ||
		       open_pipe(&process->output, &child->streams[STDOUT_FILENO], false);
	child->streams[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	child->streams[STDOUT_FILENO] = open("/dev/null", O_WRONLY | O_CLOEXEC);
	return child->streams[STDIN_FILENO] < 0 || child->streams[STDOUT_FILENO] < 0;
}

static int become_invoker(void)
{
	uid_t user;
	gid_t group;

	if (!kcost_invoker(&user, &group))
		return 0;

	const struct passwd *entry = getpwuid(user);

	if ((entry ? initgroups(entry->pw_name, group) : setgroups(0, NULL)) || setgid(group) ||
	    setuid(user))
		return kcost_fail(KCOST_SYSTEM, "cannot become the invoking user %u: %m", user);
	if (entry) {
		setenv("HOME", entry->pw_dir, 1);
		setenv("USER", entry->pw_name, 1);
		setenv("LOGNAME", entry->pw_name, 1);
	}
	return 0;
}

static int prepare_child(const struct process_spec *spec, const struct child_ends *ends)
{
	const char *name;
	json_t *value;

	for (int i = 0; i < 3; i++)
		if (ends->streams[i] >= 0)
			dup2(ends->streams[i], i);
	if (sched_setaffinity(0, sizeof(cpu_set_t), spec->cpus ? spec->cpus : cpus_allowed()) &&
	    spec->cpus)
		return kcost_fail(KCOST_BAD_INPUT, "cannot pin %s: %m; `lscpu -e` lists the CPUs",
				  spec->argv[0]);
	if (spec->as_invoker)
		KCOST_TRY(become_invoker());
	if (spec->directory && chdir(spec->directory))
		return kcost_fail(KCOST_BAD_INPUT, "cannot enter %s: %m", spec->directory);
	json_object_foreach((json_t *)spec->environment, name, value)
		setenv(name, json_string_value(value), 1);
	/* After the change of user, which clears it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return 0;
}

static int execute(char *const *argv)
{
	execvp(argv[0], argv);
	if (errno == ENOENT)
		return kcost_fail(KCOST_NOT_FOUND, "%s: not found; check its name and PATH",
				  argv[0]);
	return kcost_fail(KCOST_CANNOT_EXECUTE, "cannot execute %s: %m", argv[0]);
}

static int tell_parent(int gate, int status)
{
	struct word word = { .status = status };

	g_strlcpy(word.message, kcost_error(), sizeof(word.message));
	send(gate, &word, sizeof(word), MSG_NOSIGNAL);
	return status;
}

static int hear_child(int gate)
{
	struct word word;

	if (recv(gate, &word, sizeof(word), 0) == sizeof(word) && word.status)
		return kcost_fail(word.status, "%s", word.message);
	return 0;
}

__attribute__((noreturn)) static void run_child(const struct process_spec *spec,
						const struct child_ends *ends)
{
	char go;

	if (!tell_parent(ends->gate, prepare_child(spec, ends)) && read(ends->gate, &go, 1) == 1)
		tell_parent(ends->gate, execute(spec->argv));
	_exit(EXIT_FAILURE);
}

static int cannot_start(const struct process *process)
{
	return kcost_fail(KCOST_SYSTEM, "cannot start %s: %m; check `ulimit -n` and `ulimit -u`",
			  process->name);
}

int process_start(const struct process_spec *spec, struct process *process)
{
	KCOST_CLEANUP(close_child_ends) struct child_ends ends = { -1, { -1, -1, -1 } };

	KCOST_TRY(stop_check());
	*process = (struct process){ .active = true,
				     .streams = spec->streams,
				     .pidfd = -1,
				     .gate = -1,
				     .input = -1,
				     .output = -1,
				     .error_output = -1 };
	g_strlcpy(process->name, spec->argv[0], sizeof(process->name));
	if (open_ends(process, &ends))
		return cannot_start(process);

	pid_t pid = fork();

	if (pid < 0)
		return cannot_start(process);
	if (pid == 0) {
		close(process->gate);
		run_child(spec, &ends);
	}
	process->pid = pid;
	process->pidfd = pidfd_open(pid, 0);
	if (process->pidfd < 0)
		return cannot_start(process);
	close_child_ends(&ends);
	/* Or the child's preparations could fall inside a window. */
	return hear_child(process->gate);
}

int process_release(struct process *process)
{
	KCOST_AUTO_FD int gate = kcost_take_fd(&process->gate);

	KCOST_TRY(stop_check());
	send(gate, "", 1, MSG_NOSIGNAL);
	/* A successful exec closes the child's end. */
	return hear_child(gate);
}
