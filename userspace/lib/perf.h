/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The system calls of perf_event, apart so that a test can stand in for the kernel. */
#ifndef KCOST_LIB_PERF_H
#define KCOST_LIB_PERF_H

#include <sys/types.h>

struct perf_event_attr;

/* These return -1 and set errno. */
int kcost_perf_open(const struct perf_event_attr *attr, pid_t pid, int leader);
ssize_t kcost_perf_read(int fd, void *buffer, size_t size);
int kcost_perf_enable(int leader);

#endif
