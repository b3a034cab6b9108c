/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the benchmark's programs share. Each prints its figures as one line of JSON. */
#ifndef KCOST_TESTS_BENCH_BENCH_H
#define KCOST_TESTS_BENCH_BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"

static inline void require(bool condition, const char *why)
{
	if (!condition)
		errx(1, "%s", why);
}

static inline uint64_t now_ns(void)
{
	return kcost_clock_ns(CLOCK_MONOTONIC);
}

/* The nanoseconds of one step, in a batch of them. */
static inline double time_batch(void (*step)(void), long steps)
{
	uint64_t start_ns = now_ns();

	for (long i = 0; i < steps; i++)
		step();
	return (double)(now_ns() - start_ns) / (double)steps;
}

static inline int by_size(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* The median leaves out the batches that an interrupt or another process spoilt. */
static inline void print_median(double *each_ns, long batches)
{
	qsort(each_ns, batches, sizeof(*each_ns), by_size);
	printf("{\"ns\": %.2f}\n", each_ns[batches / 2]);
}

#endif
