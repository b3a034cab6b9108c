/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the kernellet has in place of a libc, on x86-64 Linux. */
#ifndef KERNELLET_RUNTIME_H
#define KERNELLET_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

/* The image's command loop, entered on the one stack. Returns the exit status. */
int serve(void);

/* Both return the bytes moved: fewer than size only at the end of input or on an error. */
size_t receive(void *frame, size_t size);
size_t transmit(const void *frame, size_t size);

size_t stack_high_water(void);

/* The compiler calls these. memcpy is all that differs between the profiles. */
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);

static inline uint64_t ticks(void)
{
	return __builtin_ia32_rdtsc();
}

#endif
