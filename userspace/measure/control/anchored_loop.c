// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * The padding holds no branch, so a count of branches is at rest when it is read, whatever a fence
 * or the read itself may count as. A count of instructions rests on READ_COUNTS_ITSELF, which is
 * why a side is named only when the two agree.
 */
#include "measure/control/anchored_loop.h"

#include <sys/user.h>

/* clang-format off */
#define PADDING ".rept 256\nnop\n.endr\n"

#if defined(__x86_64__)

#define READ_COUNTS_ITSELF 0
const uint32_t anchored_max_counter = UINT32_MAX;
const uint32_t anchored_ip_offset = offsetof(struct user_regs_struct, rip);
const uint32_t anchored_turns_offset = offsetof(struct user_regs_struct, rdi);

#define LOOP_CODE(fence)		\
	"1: endbr64\n"			\
	"mov %rbx, %r9\n"		\
	"mov %rdx, %r8\n"		\
	"mov %esi, %ecx\n"		\
	"xor %eax, %eax\n"		\
	PADDING				\
	fence				\
	"rdpmc\n"			\
	"2: mov (%r8), %r8d\n"		\
	"3: dec %rdi\n"			\
	"4: jnz 3b\n"			\
	"5: shl $32, %rdx\n"		\
	"or %rdx, %rax\n"		\
	"mov %r8, %rdx\n"		\
	"mov %r9, %rbx\n"		\
	"ret\n"

/* cpuid overwrites the register that names the counter. */
#define LOOPS LOOP("lfence", "lfence\n") LOOP("cpuid", "cpuid\nmov %esi, %ecx\n")

#else

/* True of QEMU's PMU; the architecture leaves it open. */
#define READ_COUNTS_ITSELF 1
const uint32_t anchored_max_counter = 30;
const uint32_t anchored_ip_offset = offsetof(struct user_regs_struct, pc);
const uint32_t anchored_turns_offset = offsetof(struct user_regs_struct, regs[0]);

#define LOOP_CODE(fence)		\
	"1: hint 34\n"			\
	"mov w1, w1\n"			\
	"msr pmselr_el0, x1\n"		\
	PADDING				\
	fence				\
	"mrs x3, pmxevcntr_el0\n"	\
	"2: ldr w1, [x2]\n"		\
	"3: subs x0, x0, #1\n"		\
	"4: b.ne 3b\n"			\
	"5: mov x0, x3\n"		\
	"ret\n"

#define LOOPS LOOP("isb", "isb\n") LOOP("dsb-isb", "dsb sy\nisb\n")

#endif

#define LOOP(name, fence)				\
	".pushsection .text.anchored_loops, \"ax\"\n"	\
	".balign 64\n"					\
	LOOP_CODE(fence)				\
	".popsection\n"					\
	".pushsection .rodata\n"			\
	"6: .asciz \"" name "\"\n"			\
	".popsection\n"					\
	".quad 1b, 2b, 3b, 4b, 5b, 6b\n"

__asm__(".pushsection .data.rel.ro.anchored_loops, \"aw\"\n"
	".balign 8\n"
	".globl anchored_loops\n"
	".hidden anchored_loops\n"
	"anchored_loops:\n"
	LOOPS
	".popsection\n");
/* clang-format on */

struct loop_progress anchored_progress(const struct anchored_loop *loop, uint64_t turns,
				       uintptr_t ip, uint64_t turns_left)
{
	uint64_t read = READ_COUNTS_ITSELF ? 0 : 1;
	uint64_t sequence_load = ip != loop->after_read;
	uint64_t decrements = turns - turns_left;
	uint64_t branches = decrements - (ip == loop->branch);

	return (struct loop_progress){ read + sequence_load + decrements + branches, branches };
}
