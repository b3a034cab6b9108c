/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Syscalls and page faults. Every process on the machine runs these, so they leave early. */
#ifndef KCOST_BPF_SYSCALLS_BPF_H
#define KCOST_BPF_SYSCALLS_BPF_H

#include "bpf/tasks.bpf.h"

static __always_inline void notice_seeds(struct cpu_state *cpu)
{
	if (cpu->seeds_seen != kcost_globals.seeds) {
		cpu->seeds_seen = kcost_globals.seeds;
		catch_up(cpu);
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

static __always_inline void enter_syscall(struct cpu_state *cpu, __u64 number)
{
	struct kcost_tally *record;
	__u64 now;

	notice_seeds(cpu);
	record = current_record(cpu);
	if (!record)
		return;
	record->syscalls++;
	if (with_breakdown) {
		bool has_row = number < KCOST_ROW_OTHER_SYSCALL && !in_32_bit_syscall();

		cpu->syscall_row = has_row ? number : KCOST_ROW_OTHER_SYSCALL;
		count_row(cpu, cpu->syscall_row);
	}
	now = bpf_ktime_get_ns();
	start(&record->sys, now);
	start_row(cpu, cpu->syscall_row, now);
}

static __always_inline void leave_syscall(const struct cpu_state *cpu)
{
	__u64 now = bpf_ktime_get_ns();
	struct kcost_tally *record = current_record(cpu);

	if (!record)
		return;
	stop(&record->sys, now);
	stop_row(cpu, cpu->syscall_row, now);
}

SEC("raw_tp/sys_enter")
int kcost_sys_enter(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || (!cpu->generation && cpu->seeds_seen == kcost_globals.seeds))
		return 0;
	hold_cpu();
	enter_syscall(cpu, args[1]);
	release_cpu();
	return 0;
}

SEC("raw_tp/sys_exit")
int kcost_sys_exit(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();

	if (!cpu || (!cpu->generation && cpu->seeds_seen == kcost_globals.seeds))
		return 0;
	hold_cpu();
	notice_seeds(cpu);
	leave_syscall(cpu);
	release_cpu();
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
