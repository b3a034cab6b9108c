// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/perf.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int kcost_perf_open(const struct perf_event_attr *attr, pid_t pid, int leader)
{
	return syscall(SYS_perf_event_open, attr, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

ssize_t kcost_perf_read(int fd, void *buffer, size_t size)
{
	return read(fd, buffer, size);
}

int kcost_perf_enable(int leader)
{
	return ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
}
