/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Reading a PMU register from user mode, where a mapped event's index allows it. */
#ifndef KCOST_LIB_USER_COUNTER_H
#define KCOST_LIB_USER_COUNTER_H

#include <stdint.h>

#if defined(__x86_64__)

#define KCOST_ASK_USER_ACCESS 0

static inline void kcost_fence(void)
{
	__asm__ volatile("lfence" ::: "memory");
}

static inline uint64_t kcost_user_counter(uint32_t number)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

/* The "rdpmc" bit of config1. It takes effect with kernel.perf_user_access=1. */
#define KCOST_ASK_USER_ACCESS 2

static inline void kcost_fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

/*
 * Each counter is a register of its own, so this jumps into a table of reads, which takes as many
 * instructions for one as for another. 31 is the cycle counter and 32 the instruction counter.
 */
static inline uint64_t kcost_user_counter(uint32_t number)
{
	uint64_t value;

	__asm__ volatile("adr %0, 1f\n"
			 "add %0, %0, %w1, uxtw #4\n"
			 "br %0\n"
			 ".balign 16\n"
			 "1:\n"
			 ".irp name, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
			 "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			 "hint 36; mrs %0, pmevcntr\\name\\()_el0; b 2f; nop\n"
			 ".endr\n"
			 "hint 36; mrs %0, pmccntr_el0; b 2f; nop\n"
			 "hint 36; mrs %0, s3_3_c9_c4_0; b 2f\n"
			 "2:"
			 : "=&r"(value)
			 : "r"(number)
			 : "memory");
	return value;
}

#else
#error "kcost runs on x86-64 and arm64"
#endif

#endif
