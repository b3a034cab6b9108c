// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * module_rounds KCOST.KO ROUNDS
 * Each round loads the module, starts a user of it, kills that user and unloads the module.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "lib/module.h"
#include "pinning.h"

static void use_until_killed(int round, int ready)
{
	bool ipi = round % 2 && sysconf(_SC_NPROCESSORS_ONLN) > 1;
	struct kcost_inject_request request = {
		.kind = ipi ? KCOST_INJECT_IPI : KCOST_INJECT_TIMER,
		.sender_cpu = ipi,
		.rate_hz = 5000,
		.duration_ms = KCOST_INJECT_MAX_MS,
	};
	struct kcost_module *module;

	if (kcost_module_open(&module) < 0 || kcost_module_watch_process(module, 0, false) < 0 ||
	    kcost_module_inject(module, &request) < 0)
		errx(1, "%s", kcost_error());
	if (write(ready, "", 1) == 1)
		spin_ms(KCOST_INJECT_MAX_MS);
	_exit(1);
}

static pid_t start_user(int round)
{
	int ready[2];
	pid_t user;
	char byte;

	if (pipe(ready) < 0)
		err(1, "pipe");
	user = fork();
	if (user == 0)
		use_until_killed(round, ready[1]);
	close(ready[1]);
	if (user < 0 || read(ready[0], &byte, 1) != 1)
		errx(1, "round %d: the user did not start", round);
	close(ready[0]);
	return user;
}

static long unload(void)
{
	return syscall(SYS_delete_module, "kcost", O_NONBLOCK);
}

static void play_round(const char *path, int round)
{
	KCOST_AUTO_FD int image = open(path, O_RDONLY);
	pid_t user;

	if (syscall(SYS_finit_module, image, "", 0) < 0)
		err(1, "round %d: load", round);
	user = start_user(round);
	if (unload() == 0 || errno != EWOULDBLOCK)
		errx(1, "round %d: the module was not held by its user", round);
	usleep(round % 7 * 300);
	kill(user, SIGKILL);
	waitpid(user, NULL, 0);
	if (unload() < 0)
		err(1, "round %d: unload", round);
}

int main(int count, char **arguments)
{
	int round = 0;

	if (count != 3)
		errx(2, "usage: module_rounds KCOST.KO ROUNDS");
	while (round < strtol(arguments[2], NULL, 10))
		play_round(arguments[1], round++);
	printf("%d rounds\n", round);
	return 0;
}
