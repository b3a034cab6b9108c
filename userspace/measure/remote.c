// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/remote.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/scope.h"

static int open_end(const char *name, bool by_number, int *fd)
{
	gint64 number;
	struct stat status;

	if (by_number && !g_ascii_string_to_signed(name, 10, 0, INT_MAX, &number, NULL))
		return kcost_fail(KCOST_BAD_INPUT, "--control fd: takes numbers, not \"%s\"", name);
	/* Both ways, as perf does: the open never blocks, and the pipe never reads as closed. */
	*fd = by_number ? fcntl(number, F_DUPFD_CLOEXEC, 0)
			: open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status))
		return kcost_fail(KCOST_BAD_INPUT, "--control cannot open %s: %m; %s", name,
				  by_number ? "open it in the shell first" : "make it with mkfifo");
	if (S_ISREG(status.st_mode))
		return kcost_fail(KCOST_BAD_INPUT,
				  "--control: %s is a file; make a pipe with mkfifo", name);
	return 0;
}

int remote_open(const char *spec, struct remote *remote)
{
	bool by_number = g_str_has_prefix(spec, "fd:");
	g_auto(GStrv) names = by_number || g_str_has_prefix(spec, "fifo:")
				      ? g_strsplit(strchr(spec, ':') + 1, ",", 2)
				      : NULL;

	*remote = (struct remote){ .commands = -1, .acks = -1 };
	if (!names || !names[0])
		return kcost_fail(KCOST_BAD_INPUT,
				  "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK]");
	KCOST_TRY(open_end(names[0], by_number, &remote->commands));
	return names[1] ? open_end(names[1], by_number, &remote->acks) : 0;
}

static int obey(struct remote *remote, const char *command, struct kcost_tree *tree, bool *counting)
{
	/* With its NUL, as perf sends it. */
	static const char ack[] = "ack\n";
	bool enable = !strcmp(command, "enable");

	if (g_str_has_prefix(command, "enable ") || g_str_has_prefix(command, "disable "))
		return kcost_fail(KCOST_BAD_INPUT,
				  "the command sent \"%s\", but kcost's columns share one window; "
				  "send it without an event",
				  command);
	if ((enable || !strcmp(command, "disable")) && enable != *counting) {
		if (tree)
			KCOST_TRY(enable ? kcost_tree_begin(tree) : kcost_tree_end(tree));
		*counting = enable;
	}
	if (remote->acks >= 0)
		(void)!write(remote->acks, ack, sizeof(ack));
	return 0;
}

int remote_obey(struct remote *remote, struct kcost_tree *tree, bool *counting)
{
	char block[256];
	ssize_t got = read(remote->commands, block, sizeof(block) - 1);

	if (got == 0)
		kcost_close_fd(&remote->commands);
	if (got <= 0)
		return 0;
	/* perf also takes a command that lacks its newline, once the pipe is empty. */
	if (got < (ssize_t)sizeof(block) - 1)
		block[got++] = '\n';
	for (ssize_t i = 0; i < got; i++) {
		if (block[i] != '\n' && block[i] != '\0') {
			if (remote->pending_size < sizeof(remote->pending) - 1)
				remote->pending[remote->pending_size++] = block[i];
		} else if (remote->pending_size) {
			remote->pending[remote->pending_size] = '\0';
			remote->pending_size = 0;
			KCOST_TRY(obey(remote, g_strstrip(remote->pending), tree, counting));
		}
	}
	return 0;
}
