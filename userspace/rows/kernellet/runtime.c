// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "runtime.h"

#define SYS_READ 0
#define SYS_WRITE 1
#define SYS_EXIT 60
#define EINTR 4

#define STACK_WORDS 512
#define STACK_PAINT 0xa5a5a5a5a5a5a5a5

/* Bytes of any type and alignment, eight at a time. */
typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

static volatile uint64_t stack[STACK_WORDS] __attribute__((aligned(16)));

static long system_call(long number, long first, uintptr_t second, size_t third)
{
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return result;
}

static size_t transfer(long number, long fd, uintptr_t frame, size_t size)
{
	size_t done = 0;

	while (done < size) {
		long moved = system_call(number, fd, frame + done, size - done);

		if (moved > 0)
			done += (size_t)moved;
		else if (moved != -EINTR)
			break;
	}
	return done;
}

size_t receive(void *frame, size_t size)
{
	return transfer(SYS_READ, 0, (uintptr_t)frame, size);
}

size_t transmit(const void *frame, size_t size)
{
	return transfer(SYS_WRITE, 1, (uintptr_t)frame, size);
}

size_t stack_high_water(void)
{
	size_t untouched = 0;

	while (untouched < STACK_WORDS && stack[untouched] == STACK_PAINT)
		untouched++;
	return (STACK_WORDS - untouched) * sizeof(stack[0]);
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	unsigned char *out = to;
	const unsigned char *in = from;

#ifdef FASTMEM
	__asm__ volatile("rep movsb" : "+D"(out), "+S"(in), "+c"(size) : : "memory");
#else
	size_t done = 0;

	for (; done + sizeof(any_word) <= size; done += sizeof(any_word))
		*(any_word *)(out + done) = *(const any_word *)(in + done);
	for (; done < size; done++)
		out[done] = in[done];
#endif
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	unsigned char *out = to;

	while (size--)
		*out++ = (unsigned char)byte;
	return to;
}

static void serve_and_exit(void)
{
	system_call(SYS_EXIT, serve(), 0, 0);
}

/* The ELF entry point: paints the image's own stack, and leaves the kernel's for it. */
_Noreturn void start(void);

_Noreturn void start(void)
{
	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = STACK_PAINT;
	__asm__ volatile("mov %0, %%rsp; call *%1"
			 :
			 : "r"(stack + STACK_WORDS), "r"(serve_and_exit)
			 : "memory");
	__builtin_unreachable();
}
