// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/known_work.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "lib/scope.h"

#define CACHE_LINE 64
#define DATA_BYTES (512 * 1024)

#ifdef __x86_64__
#define LOOP ".balign 16\n1: sub $1, %0\njnz 1b"
#define JUMP "jmp"
#else
#define LOOP ".balign 16\n1: subs %0, %0, #1\nb.ne 1b"
#define JUMP "b"
#endif

__attribute__((noinline)) void kcost_known_loop(uint64_t turns)
{
	__asm__ volatile(LOOP : "+r"(turns) : : "cc");
}

/* One jump in each of 1,024 lines, none of which has run lately. */
__attribute__((noinline)) static void run_cold_code(void)
{
	__asm__ volatile(".rept 1024\n" JUMP " 1f\n.balign 64\n1:\n.endr");
}

static void load_and_branch(void)
{
	KCOST_AUTO_FREE void *block = malloc(DATA_BYTES);
	volatile unsigned char *data = block;
	uint64_t random = 1;

	if (!data)
		return;
	for (size_t at = 0; at < DATA_BYTES; at += CACHE_LINE) {
		random = random * 6364136223846793005ULL + 1;
		data[at] = random >> 63;
	}
	for (size_t at = 0; at < DATA_BYTES; at += CACHE_LINE)
		if (data[at])
			__asm__ volatile("nop");
}

void kcost_mixed_work(void)
{
	load_and_branch();
	run_cold_code();
	syscall(SYS_getppid);
}
