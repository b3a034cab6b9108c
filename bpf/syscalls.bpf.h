/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Syscalls and page faults. Every process on the machine runs these, so they leave early. */
#ifndef KCOST_BPF_SYSCALLS_BPF_H
#define KCOST_BPF_SYSCALLS_BPF_H

#include "bpf/tasks.bpf.h"

static __always_inline void notice_seeds(struct cpu_state *cpu)
{
	if (cpu->seeds_seen != kcost_globals.seeds) {
		hold_cpu();
		cpu->seeds_seen = kcost_globals.seeds;
		catch_up(cpu);
		release_cpu();
	}
}

static __always_inline bool in_32_bit_syscall(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

#ifdef __TARGET_ARCH_x86
	return task->thread_info.status & TS_COMPAT;
#else
	return task->thread_info.flags & 1UL << TIF_32BIT;
#endif
}

static __always_inline __u32 row_of(__u64 number)
{
	if (!with_breakdown)
		return 0;
	return number < KCOST_ROW_OTHER_SYSCALL && !in_32_bit_syscall() ? number
									: KCOST_ROW_OTHER_SYSCALL;
}

static __always_inline void exchange(kcost_stopwatch *watch, bool run, __u64 now)
{
	kcost_stopwatch word = *watch;

	if (KCOST_STOPWATCH_RUNS(word) != run)
		__sync_val_compare_and_swap(watch, word,
					    run ? KCOST_STOPWATCH_STARTED(word, now)
						: KCOST_STOPWATCH_STOPPED(word, now));
}

/*
 * This does without hold_cpu(), whose calls are dear under return thunks. The task's state is set
 * before the clock is read. If it is preempted after that, the switch probe sets the stopwatches as
 * that state demands, and no exchange puts the stale time into them.
 */
static __always_inline void cross(struct cpu_state *cpu, struct kcost_tally *record, __u32 index,
				  bool inwards)
{
	struct kcost_breakdown_row *row;
	__u64 now;

	cpu->syscall = index | (inwards ? KCOST_PAUSED_SYSCALL : 0);
	now = bpf_ktime_get_ns();
	exchange(&record->sys, inwards, now);
	row = breakdown_row(cpu, index);
	if (row)
		exchange(&row->time, inwards, now);
}

static __always_inline struct kcost_tally *caller_record(struct cpu_state *cpu)
{
	if (cpu)
		notice_seeds(cpu);
	return current_record(cpu);
}

SEC("raw_tp/sys_enter")
int kcost_sys_enter(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = caller_record(cpu);
	__u32 row;

	if (!record)
		return 0;
	row = row_of(args[1]);
	/* Their only writer: the kernel never runs a program twice at once on a CPU. */
	record->syscalls++;
	count_row(cpu, row);
	cross(cpu, record, row, true);
	return 0;
}

SEC("raw_tp/sys_exit")
int kcost_sys_exit(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = caller_record(cpu);

	if (record)
		cross(cpu, record, cpu->syscall & KCOST_PAUSED_ROW, false);
	return 0;
}

SEC("raw_tp/page_fault_user")
int kcost_fault_user(__u64 *args)
{
	struct kcost_tally *record = current_record(this_cpu());

	if (record)
		record->faults_user++;
	return 0;
}

SEC("raw_tp/page_fault_kernel")
int kcost_fault_kernel(__u64 *args)
{
	struct kcost_tally *record = current_record(this_cpu());

	if (record)
		record->faults_kernel++;
	return 0;
}

#endif
