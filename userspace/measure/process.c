// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Talking to a started process, waiting for it, and ending it. */
#include "measure/process.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "measure/descendants.h"
#include "measure/stop.h"

#define OUTPUT_KEPT (64 << 10)
/* Long enough for the tail of a pipeline to drain, after the command that made it. */
#define STRAGGLER_PATIENCE_MS 200
#define DYING_MS 2000

static bool guarded(void)
{
	return stop_wake_fd() >= 0;
}

/* Keeps only the end, so that a flood costs no memory. */
static void drain_errors(struct process *process)
{
	char block[1 << 16];
	ssize_t got = read(process->error_output, block, sizeof(block));

	if (got == 0)
		kcost_close_fd(&process->error_output);
	if (got <= 0)
		return;

	size_t room = sizeof(process->errors) - 1, fresh = MIN((size_t)got, room);
	size_t held = strlen(process->errors), kept = MIN(held, room - fresh);

	memmove(process->errors, process->errors + held - kept, kept);
	memcpy(process->errors + kept, block + got - fresh, fresh);
	process->errors[kept + fresh] = '\0';
}

static void add_rusage(struct rusage *total, const struct rusage *part)
{
	timeradd(&total->ru_utime, &part->ru_utime, &total->ru_utime);
	timeradd(&total->ru_stime, &part->ru_stime, &total->ru_stime);
	total->ru_maxrss = MAX(total->ru_maxrss, part->ru_maxrss);
	total->ru_minflt += part->ru_minflt;
	total->ru_majflt += part->ru_majflt;
	total->ru_nvcsw += part->ru_nvcsw;
	total->ru_nivcsw += part->ru_nivcsw;
}

/* Also reaps the orphans that a subreaper inherits. Returns whether the process has stopped. */
static bool reap(struct process *process)
{
	struct rusage rusage;
	bool stopped = false;
	pid_t pid;
	int status;

	while ((pid = wait4(guarded() ? -1 : process->pid, &status, WNOHANG | WUNTRACED, &rusage)) >
	       0) {
		if (!WIFSTOPPED(status))
			add_rusage(&process->rusage, &rusage);
		if (pid != process->pid || process->reaped)
			continue;
		stopped = WIFSTOPPED(status);
		if (stopped)
			continue;
		process->reaped = true;
		process->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		process->exit_status =
			process->signal ? 128 + process->signal : WEXITSTATUS(status);
	}
	process->outlived |= process->reaped && pid == 0;
	return stopped;
}

static int heed_stop(struct process *process)
{
	if (process->streams != PROCESS_INHERIT)
		return stop_check();

	int signal = stop_take_private_signal();

	if (signal && !process->reaped) {
		kill(process->pid, signal);
		kill(process->pid, SIGCONT);
	}
	return 0;
}

static int await_event(struct process *process, int fd, short events, int timeout_ms)
{
	gint64 deadline_ms = g_get_monotonic_time() / 1000 + timeout_ms;
	enum {
		WANTED,
		ERRORS,
		EXIT,
		WAKE,
		WATCHED
	};

	for (;;) {
		struct pollfd watched[WATCHED] = {
			[WANTED] = { fd, events },
			[ERRORS] = { process->error_output, POLLIN },
			[EXIT] = { process->pidfd, POLLIN },
			[WAKE] = { stop_wake_fd(), POLLIN },
		};
		gint64 left_ms = deadline_ms - g_get_monotonic_time() / 1000;
		bool forever = timeout_ms == PROCESS_FOREVER, was_reaped = process->reaped;
		eventfd_t wakes;

		KCOST_TRY(heed_stop(process));
		if (poll(watched, WATCHED, was_reaped ? 0 : forever ? -1 : MAX(left_ms, 0)) < 0)
			continue;
		if (watched[WANTED].revents)
			return 1;
		if (watched[ERRORS].revents)
			drain_errors(process);
		if (watched[WAKE].revents)
			eventfd_read(stop_wake_fd(), &wakes);
		if ((watched[EXIT].revents || watched[WAKE].revents) && reap(process) && forever)
			return kcost_fail(KCOST_SUBJECT_STOPPED, "%s has stopped", process->name);
		/* One more look at fd after the exit, for what it wrote last. */
		if (was_reaped || (process->reaped && fd < 0))
			return process->streams == PROCESS_INHERIT ? 0 : stop_check();
		if (!forever && left_ms <= 0 && !process->reaped)
			return kcost_fail(KCOST_SUBJECT_FAILED, "%s hung: nothing came for %g s",
					  process->name, timeout_ms / 1e3);
	}
}

int process_await(struct process *process, int fd, int timeout_ms)
{
	return await_event(process, fd, POLLIN, timeout_ms);
}

static int fail_with_exit(const struct process *process, const char *when)
{
	g_autofree char *errors =
		g_strstrip(g_strdelimit(g_strdup(process->errors), "\r\n\t", ' '));
	g_autofree char *how =
		process->signal ? g_strdup_printf("was killed by signal %d (%s)", process->signal,
						  strsignal(process->signal))
				: g_strdup_printf("exited with status %d", process->exit_status);

	return kcost_fail(KCOST_SUBJECT_FAILED, "%s %s%s%s%s", process->name, how, when,
			  *errors ? "; it said: " : "", errors);
}

int process_check_exit(const struct process *process)
{
	return process->exit_status ? fail_with_exit(process, "") : 0;
}

static int fail_as_gone(struct process *process)
{
	int status = process_await(process, -1, DYING_MS);

	if (status == KCOST_SUBJECT_FAILED)
		return kcost_fail(status, "%s closed its input or output too soon", process->name);
	return status ? status : fail_with_exit(process, " before it answered");
}

int process_send(struct process *process, const void *data, size_t size, int timeout_ms)
{
	while (size) {
		ssize_t written = write(process->input, data, size);

		if (written >= 0) {
			data = (const char *)data + written;
			size -= written;
			continue;
		}

		int ready = errno == EAGAIN
				    ? await_event(process, process->input, POLLOUT, timeout_ms)
				    : 0;

		if (ready <= 0)
			return ready ? ready : fail_as_gone(process);
	}
	return 0;
}

/* Returns 0 at the end of its output. */
static int read_output(struct process *process, void *buffer, size_t size, int timeout_ms)
{
	int ready = process_await(process, process->output, timeout_ms);

	if (ready <= 0)
		return ready;

	ssize_t got = read(process->output, buffer, size);

	return MAX(got, 0);
}

int process_receive(struct process *process, void *buffer, size_t size, int timeout_ms)
{
	int got = read_output(process, buffer, size, timeout_ms);

	return got ? got : fail_as_gone(process);
}

void process_close_input(struct process *process)
{
	kcost_close_fd(&process->input);
}

void process_end(struct process *process)
{
	if (!process->active)
		return;
	kcost_close_fd(&process->gate);
	kcost_close_fd(&process->input);
	kcost_close_fd(&process->output);
	if (guarded()) {
		int ended = descendants_end(process->reaped ? STRAGGLER_PATIENCE_MS : 0);

		process->left_behind = process->reaped ? ended : 0;
	} else if (process->pid && !process->reaped) {
		kill(process->pid, SIGKILL);
		waitpid(process->pid, NULL, 0);
	}
	kcost_close_fd(&process->error_output);
	kcost_close_fd(&process->pidfd);
	process->active = false;
}

static int collect_output(struct process *process, int timeout_ms, GString *text)
{
	gint64 deadline_us = g_get_monotonic_time() + timeout_ms * 1000LL;
	char block[4096];
	int got;

	process_close_input(process);
	while ((got = read_output(process, block, sizeof(block), timeout_ms)) > 0) {
		if (text->len < OUTPUT_KEPT)
			g_string_append_len(text, block, got);
		if (timeout_ms != PROCESS_FOREVER && g_get_monotonic_time() > deadline_us)
			return kcost_fail(KCOST_SUBJECT_FAILED, "%s was still printing after %g s",
					  process->name, timeout_ms / 1e3);
	}
	return got;
}

int process_run(const struct process_spec *spec, int timeout_ms, char **output)
{
	PROCESS_AUTO struct process process = { 0 };
	g_autoptr(GString) text = g_string_new(NULL);
	struct process_spec piped = *spec;

	if (output)
		piped.streams = PROCESS_PIPED;
	KCOST_TRY(process_start(&piped, &process));
	KCOST_TRY(process_release(&process));
	if (piped.streams == PROCESS_PIPED)
		KCOST_TRY(collect_output(&process, timeout_ms, text));
	KCOST_TRY(process_await(&process, -1, timeout_ms));
	KCOST_TRY(process_check_exit(&process));
	if (output)
		*output = g_string_free(g_steal_pointer(&text), FALSE);
	return 0;
}
