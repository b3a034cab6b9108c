/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Whom the probes watch: the maps, and each CPU's note of where its current task is counted. */
#ifndef KCOST_BPF_WATCH_BPF_H
#define KCOST_BPF_WATCH_BPF_H

#include "bpf/kernel.h"
#include "bpf/probes.h"

/* Filled at each switch, so that no other probe has to look into the task's storage. */
struct cpu_state {
	__u64 generation; /* 0 while the current task is not watched */
	__u64 seeds_seen;
	__u64 first_nmi_handler;
	__u64 switches_voluntary; /* the task's own counts when it arrived */
	__u64 switches_involuntary;
	__u32 paused; /* what its mark says */
	__u32 record;
	__u32 syscall; /* the last one's row, and KCOST_PAUSED_SYSCALL while inside it */
	__u32 irq_row;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} kcost_cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct kcost_mark);
} kcost_marks SEC(".maps");

/* The loader sizes these two. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct kcost_tally);
} kcost_records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct kcost_breakdown_table);
} kcost_tables SEC(".maps");

struct kcost_globals kcost_globals;

/* Fixed before loading, so the verifier removes the breakdown's code when it is off. */
const volatile bool with_breakdown;

static __always_inline struct cpu_state *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&kcost_cpus, &only);
}

static __always_inline struct kcost_tally *live_record(__u32 index, __u64 generation)
{
	struct kcost_tally *record = bpf_map_lookup_elem(&kcost_records, &index);

	return record && record->generation == generation ? record : NULL;
}

/* Where the current task is counted, or NULL. */
static __always_inline struct kcost_tally *current_record(const struct cpu_state *cpu)
{
	return cpu && cpu->generation ? live_record(cpu->record, cpu->generation) : NULL;
}

static __always_inline struct kcost_mark *mark_of(struct task_struct *task)
{
	return task->bpf_storage ? bpf_task_storage_get(&kcost_marks, task, NULL, 0) : NULL;
}

/*
 * Recent kernels may preempt a probe. A switch between reading the clock and using it would put the
 * time off the CPU into a stopwatch. Kernels too old to let us prevent that never do it.
 */
static __always_inline void hold_cpu(void)
{
	if (CAN_DISABLE_PREEMPTION)
		bpf_preempt_disable();
}

static __always_inline void release_cpu(void)
{
	if (CAN_DISABLE_PREEMPTION)
		bpf_preempt_enable();
}

static __always_inline void start(kcost_stopwatch *watch, __u64 now)
{
	if (!KCOST_STOPWATCH_RUNS(*watch))
		*watch = KCOST_STOPWATCH_STARTED(*watch, now);
}

static __always_inline void stop(kcost_stopwatch *watch, __u64 now)
{
	if (KCOST_STOPWATCH_RUNS(*watch))
		*watch = KCOST_STOPWATCH_STOPPED(*watch, now);
}

static __always_inline struct kcost_breakdown_row *breakdown_row(const struct cpu_state *cpu,
								 __u64 row)
{
	__u32 index = cpu->record;
	struct kcost_breakdown_table *table;

	if (!with_breakdown)
		return NULL;
	table = bpf_map_lookup_elem(&kcost_tables, &index);
	barrier_var(row); /* or the compiler checks one copy of it and uses another */
	return table && row < KCOST_BREAKDOWN_ROWS ? &table->rows[row] : NULL;
}

static __always_inline void count_row(const struct cpu_state *cpu, __u32 index)
{
	struct kcost_breakdown_row *row = breakdown_row(cpu, index);

	if (row)
		row->count++;
}

static __always_inline void start_row(const struct cpu_state *cpu, __u32 index, __u64 now)
{
	struct kcost_breakdown_row *row = breakdown_row(cpu, index);

	if (row)
		start(&row->time, now);
}

static __always_inline void stop_row(const struct cpu_state *cpu, __u32 index, __u64 now)
{
	struct kcost_breakdown_row *row = breakdown_row(cpu, index);

	if (row)
		stop(&row->time, now);
}

#endif
