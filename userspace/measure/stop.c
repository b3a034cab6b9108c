// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "lib/scope.h"
#include "measure/descendants.h"

/*
 * kcost splits into a keeper, which has the pid that the caller knows, and a worker. Whichever of
 * them is killed, the other ends the subject and all that it started.
 */
#define KEEPER_DIED SIGRTMIN

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static volatile sig_atomic_t asked, private_signal;
static int wake_fd = -1;

static bool from_keyboard(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL && info->si_signo != SIGHUP;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (signal != SIGCHLD && asked != SIGKILL)
		asked = signal == KEEPER_DIED ? SIGKILL : signal;
	if (signal != SIGCHLD && !from_keyboard(info))
		private_signal = asked;
	eventfd_write(wake_fd, 1);
	errno = saved;
}

void stop_by_signal(int number)
{
	sigset_t only;

	fflush(NULL);
	/* A core file of kcost's would overwrite the subject's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	_exit(128 + number);
}

__attribute__((noreturn)) static void keep(pid_t worker, const sigset_t *watched, bool sweep)
{
	siginfo_t info;
	int status;

	while (waitpid(worker, &status, WNOHANG) == 0)
		if (sigwaitinfo(watched, &info) > 0 && info.si_signo != SIGCHLD &&
		    !from_keyboard(&info))
			kill(worker, info.si_signo);
	if (!WIFSIGNALED(status))
		_exit(WEXITSTATUS(status));
	if (sweep)
		descendants_end(0);
	stop_by_signal(WTERMSIG(status));
}

/* A signal that the caller ignores, as under nohup, stays ignored for the subject too. */
static void choose_watched(sigset_t *watched)
{
	struct sigaction before;

	sigemptyset(watched);
	sigaddset(watched, SIGCHLD);
	sigaddset(watched, KEEPER_DIED);
	for (size_t i = 0; i < KCOST_COUNT(stop_signals); i++)
		if (!sigaction(stop_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaddset(watched, stop_signals[i]);
}

int stop_guard(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	sigset_t before;
	siginfo_t child;

	if (wake_fd >= 0)
		return 0;
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot watch for signals: %m; raise `ulimit -n`");
	choose_watched(&action.sa_mask);
	sigprocmask(SIG_BLOCK, &action.sa_mask, &before);
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&action.sa_mask, signal) == 1)
			sigaction(signal, &action, NULL);

	/* Children from before exec, such as a shell's >(tee log), are not kcost's to end. */
	bool childless = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0;
	pid_t keeper = getpid();

	prctl(PR_SET_CHILD_SUBREAPER, childless);
	fflush(NULL);

	pid_t worker = fork();

	if (worker < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot fork: %m; raise `ulimit -u`");
	if (worker > 0)
		keep(worker, &action.sa_mask, childless);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, KEEPER_DIED);
	if (getppid() != keeper)
		stop_by_signal(SIGKILL);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return 0;
}

int stop_check(void)
{
	if (asked)
		return kcost_fail(KCOST_INTERRUPTED, "interrupted by SIG%s", sigabbrev_np(asked));
	return 0;
}

int stop_signal(void)
{
	return asked;
}

int stop_wake_fd(void)
{
	return wake_fd;
}

int stop_take_private_signal(void)
{
	return __atomic_exchange_n(&private_signal, 0, __ATOMIC_RELAXED);
}
