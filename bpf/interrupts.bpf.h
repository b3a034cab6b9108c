/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Interrupts and softirqs that a subject's CPU takes while the subject is on it. */
#ifndef KCOST_BPF_INTERRUPTS_BPF_H
#define KCOST_BPF_INTERRUPTS_BPF_H

#include "bpf/watch.bpf.h"

#ifdef __TARGET_ARCH_x86

#define PT_REGS_BYTES 168
#define KERNEL_CS 0x10
#define KERNEL_SS 0x18
#define FLAGS_INTERRUPTS_ON 0x202
#define DEEPEST_RESCHEDULE_PROBE 512

/* The end of the frame that the CPU pushes at an interrupt. */
struct iret_tail {
	__u64 cs, flags, sp, ss;
};

/*
 * The reschedule interrupt alone never changes stacks. If it hit the kernel, a second set of saved
 * registers lies between this probe and the user's.
 */
static __always_inline bool finds_kernel_frame(__u64 probe, __u64 depth)
{
	if (depth > DEEPEST_RESCHEDULE_PROBE)
		return true;
#pragma clang loop unroll(disable)
	for (__u64 end = PT_REGS_BYTES; end <= DEEPEST_RESCHEDULE_PROBE; end += sizeof(__u64)) {
		struct iret_tail frame;
		__u64 mismatch;

		barrier_var(depth); /* keeps the constant bound, which the verifier needs */
		if (end > depth)
			break;
		bpf_probe_read_kernel(&frame, sizeof(frame), (void *)(probe + end - sizeof(frame)));
		mismatch = (__u16)(frame.cs ^ KERNEL_CS) | (__u16)(frame.ss & ~KERNEL_SS) |
			   (~frame.flags & FLAGS_INTERRUPTS_ON);
		barrier_var(mismatch); /* and one branch a turn */
		if (!mismatch)
			return true;
	}
	return false;
}

/*
 * An interrupt from user mode is handled on the task's stack, and one from the kernel on a stack of
 * its own. A probe's arguments lie on whichever is in use.
 */
static __always_inline bool hit_user_mode(const void *args, enum kcost_irq_kind kind)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const void *pointers[] = { args, (void *)bpf_task_pt_regs(task) };
	struct {
		__u64 probe, user_registers;
	} at;

	/* A copy turns them into numbers, which older verifiers let us subtract. */
	bpf_probe_read_kernel(&at, sizeof(at), pointers);
	if (at.probe > at.user_registers || (void *)at.probe < task->stack)
		return false;
	return kind != KCOST_IRQ_RESCHEDULE ||
	       !finds_kernel_frame(at.probe, at.user_registers - at.probe);
}

#else

static __always_inline bool hit_user_mode(const void *args, enum kcost_irq_kind kind)
{
	return false;
}

#endif

static __always_inline void count_interrupt(const struct cpu_state *cpu, struct kcost_tally *record,
					    const void *args, enum kcost_irq_kind kind, __u32 row)
{
	if (hit_user_mode(args, kind))
		record->irqs[kind][KCOST_IRQ_IN_USER]++;
	else
		record->irqs[kind][KCOST_IRQ_IN_KERNEL]++;
	count_row(cpu, row);
}

static __always_inline void enter_handler(struct cpu_state *cpu, struct kcost_tally *record,
					  __u32 row)
{
	__u64 now = bpf_ktime_get_ns();

	/* An arm64 pseudo-NMI can nest; its time then goes to the interrupted handler. */
	if (KCOST_STOPWATCH_RUNS(record->irq))
		return;
	cpu->irq_row = row;
	start(&record->irq, now);
	start_row(cpu, row, now);
}

static __always_inline int enter_vector(const void *args, enum kcost_irq_kind kind)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = current_record(cpu);

	if (record) {
		count_interrupt(cpu, record, args, kind, KCOST_ROW_IRQ_KINDS + kind);
		enter_handler(cpu, record, KCOST_ROW_IRQ_KINDS + kind);
	}
	return 0;
}

#define VECTOR_PROBE(name, kind)                   \
	SEC("raw_tp/vector") int name(__u64 *args) \
	{                                          \
		return enter_vector(args, kind);   \
	}

VECTOR_PROBE(kcost_timer, KCOST_IRQ_TIMER)
VECTOR_PROBE(kcost_resched, KCOST_IRQ_RESCHEDULE)
VECTOR_PROBE(kcost_call, KCOST_IRQ_CALL_FUNCTION)
VECTOR_PROBE(kcost_irq_work, KCOST_IRQ_WORK)
VECTOR_PROBE(kcost_other_irq, KCOST_IRQ_OTHER)

/* Fires for each handler on a shared line, so only the last of them counts the interrupt. */
SEC("raw_tp/irq_handler_entry")
int kcost_device(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = current_record(cpu);
	struct irqaction *action = (void *)args[1];
	__u32 row = KCOST_ROW_IRQ_LINES + (__u32)args[0];

	if (!record)
		return 0;
	if (row >= KCOST_BREAKDOWN_ROWS)
		row = KCOST_ROW_IRQ_KINDS + KCOST_IRQ_DEVICE;
	if (!BPF_CORE_READ(action, next))
		count_interrupt(cpu, record, args, KCOST_IRQ_DEVICE, row);
	enter_handler(cpu, record, row);
	return 0;
}

SEC("raw_tp/irq_handler_exit")
int kcost_irq_exit(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = current_record(cpu);
	__u64 now;

	if (!record)
		return 0;
	now = bpf_ktime_get_ns();
	stop(&record->irq, now);
	stop_row(cpu, cpu->irq_row, now);
	return 0;
}

/* Every NMI runs all the handlers of the local chain, so one of them stands for the NMI. */
SEC("raw_tp/nmi_handler")
int kcost_nmi(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = current_record(cpu);

	if (!record)
		return 0;
	if (!cpu->first_nmi_handler)
		cpu->first_nmi_handler = args[0];
	if (cpu->first_nmi_handler == args[0])
		count_interrupt(cpu, record, args, KCOST_IRQ_NMI,
				KCOST_ROW_IRQ_KINDS + KCOST_IRQ_NMI);
	return 0;
}

SEC("raw_tp/softirq_entry")
int kcost_soft_enter(__u64 *args)
{
	struct kcost_tally *record = current_record(this_cpu());

	if (!record)
		return 0;
	hold_cpu();
	start(&record->softirq, bpf_ktime_get_ns());
	release_cpu();
	return 0;
}

SEC("raw_tp/softirq_exit")
int kcost_soft_exit(__u64 *args)
{
	struct kcost_tally *record = current_record(this_cpu());

	if (!record)
		return 0;
	hold_cpu();
	stop(&record->softirq, bpf_ktime_get_ns());
	release_cpu();
	return 0;
}

#endif
