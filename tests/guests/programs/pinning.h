/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_TESTS_PINNING_H
#define KCOST_TESTS_PINNING_H

#include <err.h>
#include <sched.h>
#include <stdint.h>

#include "lib/clock.h"

static inline void pin_to(unsigned int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only) < 0)
		err(1, "CPU %u", cpu);
}

static inline int64_t now_ns(void)
{
	return (int64_t)kcost_clock_ns(CLOCK_MONOTONIC);
}

/* Stays in user mode. Reading the clock is slow in an emulator, so it is read seldom. */
static inline void spin_ms(unsigned int duration)
{
	int64_t end = now_ns() + (int64_t)duration * 1000000;

	while (now_ns() < end) {
		for (int turn = 0; turn < 5000; turn++)
			__asm__ volatile("nop; nop; nop; nop; nop; nop; nop; nop");
	}
}

#endif
