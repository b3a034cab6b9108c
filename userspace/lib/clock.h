/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_CLOCK_H
#define KCOST_LIB_CLOCK_H

#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

#define KCOST_NS_PER_SECOND 1000000000ULL

/* 0 if the clock is that of a process that has gone. */
static inline uint64_t kcost_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * KCOST_NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t kcost_timeval_ns(struct timeval time)
{
	return time.tv_sec * KCOST_NS_PER_SECOND + time.tv_usec * 1000ULL;
}

static inline uint64_t kcost_rusage_cpu_ns(const struct rusage *usage)
{
	return kcost_timeval_ns(usage->ru_utime) + kcost_timeval_ns(usage->ru_stime);
}

#endif
