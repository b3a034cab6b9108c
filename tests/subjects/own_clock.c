// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * own_clock MICROSECONDS [CTL ACK]: spins for so long by its own CPU clock. With the pipes of
 * `perf stat --control` it does so inside a window, and for 30 ms on either side.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"

static void spin(uint64_t microseconds)
{
	uint64_t end_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) + microseconds * 1000;

	while (kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		;
}

static void command(char **pipes, const char *line)
{
	char reply[5];

	if (write(open(pipes[0], O_WRONLY), line, strlen(line)) < 0 ||
	    read(open(pipes[1], O_RDONLY), reply, sizeof(reply)) < 0)
		exit(1);
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		spin(30000);
		command(argv + 2, "enable\n");
	}
	spin(argc > 1 ? atol(argv[1]) : 0);
	if (argc == 4) {
		command(argv + 2, "disable\n");
		spin(30000);
	}
	return 0;
}
