// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/descendants.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "lib/scope.h"

#define KILL_AFTER_MS 1000
/* A setuid descendant cannot be signalled at all. */
#define GIVE_UP_AFTER_MS 5000

static bool reap_and_look(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		;
	return reaped == 0;
}

/* Through its /proc folder, because /proc may show another PID namespace than kcost's own. */
static void signal_child(const char *pid, int signal)
{
	g_autofree char *path = g_build_filename("/proc", pid, NULL);
	KCOST_AUTO_FD int fd = open(path, O_DIRECTORY | O_CLOEXEC);

	pidfd_send_signal(fd, signal, NULL, 0);
	pidfd_send_signal(fd, SIGCONT, NULL, 0);
}

/* Grandchildren become children as their parents die, and are met in a later round. */
static void signal_children(GHashTable *warned, bool kill)
{
	g_autofree char *list = NULL;

	if (!g_file_get_contents("/proc/thread-self/children", &list, NULL, NULL))
		return;

	g_auto(GStrv) pids = g_strsplit(g_strstrip(list), " ", -1);

	for (char **pid = pids; *pid; pid++)
		if (g_hash_table_add(warned, g_strdup(*pid)) || kill)
			signal_child(*pid, kill ? SIGKILL : SIGTERM);
}

int descendants_end(int patience_ms)
{
	g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gint64 start_us = g_get_monotonic_time();

	while (reap_and_look()) {
		gint64 overdue_ms = (g_get_monotonic_time() - start_us) / 1000 - patience_ms;

		if (overdue_ms > GIVE_UP_AFTER_MS)
			break;
		if (overdue_ms >= 0)
			signal_children(warned, overdue_ms > KILL_AFTER_MS);
		g_usleep(500);
	}
	return g_hash_table_size(warned);
}
