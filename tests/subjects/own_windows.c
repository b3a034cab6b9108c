// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Written for `perf stat --control`: own_windows CTL ACK WINDOWS SYSCALLS_IN_EACH */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int control, ack;

static void command(const char *line)
{
	char reply[5];

	if (write(control, line, strlen(line)) < 0 || read(ack, reply, sizeof(reply)) != 5 ||
	    strcmp(reply, "ack\n") != 0)
		exit(1);
}

static void make_syscalls(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	control = open(argv[1], O_WRONLY);
	ack = open(argv[2], O_RDONLY);
	for (long window = atol(argv[3]); window--;) {
		make_syscalls(5000);
		command("enable\n");
		make_syscalls(atol(argv[4]));
		command("disable\n");
	}
	make_syscalls(5000);
	return 0;
}
