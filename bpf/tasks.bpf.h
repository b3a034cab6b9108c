/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Following a subject's tasks: on and off CPUs, through fork and through exec. */
#ifndef KCOST_BPF_TASKS_BPF_H
#define KCOST_BPF_TASKS_BPF_H

#include "bpf/watch.bpf.h"

static __always_inline __u32 record_index(const struct kcost_mark *mark, __u32 cpu)
{
	return mark->first_record + (mark->flags & KCOST_MARK_TREE ? cpu : 0);
}

/* Where a task with this mark is to be counted on this CPU, or NULL. */
static __always_inline struct kcost_tally *record_for(const struct kcost_mark *mark)
{
	if (!mark || mark->flags & KCOST_MARK_AWAITS_EXEC)
		return NULL;
	return live_record(record_index(mark, bpf_get_smp_processor_id()), mark->generation);
}

static __always_inline void note_arrival(struct kcost_tally *record, struct kcost_mark *mark,
					 __u32 cpu, __u64 switches)
{
	if (mark->last_cpu && switches != mark->next_arrival) {
		record->lost++; /* it has run unseen, so what it was doing is out of date */
		mark->paused = 0;
	}
	if (mark->last_cpu && mark->last_cpu != cpu + 1)
		record->migrations++;
	mark->last_cpu = cpu + 1;
	mark->next_arrival = switches + 1;
}

/* Starts to count a task on this CPU if its mark is live. `now` is 0 if the clock is unread. */
static __always_inline void resume(struct cpu_state *cpu, struct task_struct *task,
				   struct kcost_mark *mark, __u64 now)
{
	struct kcost_tally *record = record_for(mark);
	__u32 here;

	if (!record)
		return;
	here = bpf_get_smp_processor_id();
	cpu->switches_voluntary = task->nvcsw;
	cpu->switches_involuntary = task->nivcsw;
	note_arrival(record, mark, here, cpu->switches_voluntary + cpu->switches_involuntary);
	cpu->paused = mark->paused;
	cpu->syscall = mark->paused & (KCOST_PAUSED_SYSCALL | KCOST_PAUSED_ROW);
	cpu->record = record_index(mark, here);
	cpu->generation = mark->generation;

	now = now ?: bpf_ktime_get_ns();
	start(&record->cpu, now);
	if (cpu->paused & KCOST_PAUSED_SOFTIRQ)
		start(&record->softirq, now);
	if (cpu->syscall & KCOST_PAUSED_SYSCALL) {
		start(&record->sys, now);
		start_row(cpu, cpu->syscall & KCOST_PAUSED_ROW, now);
	}
}

static __always_inline void save_paused(const struct cpu_state *cpu, struct kcost_tally *record,
					struct task_struct *task)
{
	__u32 paused = KCOST_STOPWATCH_RUNS(record->softirq) ? KCOST_PAUSED_SOFTIRQ : 0;
	struct kcost_mark *mark;

	if (cpu->syscall & KCOST_PAUSED_SYSCALL)
		paused |= cpu->syscall;
	/* A task mostly leaves as it did last time, which saves a look into its storage. */
	if (paused == cpu->paused)
		return;
	mark = mark_of(task);
	if (mark)
		mark->paused = paused;
	else
		record->lost++;
}

static __always_inline void suspend(const struct cpu_state *cpu, struct kcost_tally *record,
				    struct task_struct *task, __u64 now)
{
	/* The task's own counts, because the traced state can disagree with rusage. */
	record->switches_voluntary += task->nvcsw - cpu->switches_voluntary;
	record->switches_involuntary += task->nivcsw - cpu->switches_involuntary;
	save_paused(cpu, record, task);
	stop(&record->cpu, now);
	stop(&record->sys, now);
	stop(&record->softirq, now);
	stop_row(cpu, cpu->syscall & KCOST_PAUSED_ROW, now);
}

/* For a task that leaves a CPU on which it was not being counted. */
static __always_inline void check_unwatched(const struct cpu_state *cpu, struct task_struct *task)
{
	struct kcost_tally *record = record_for(mark_of(task));

	/* One that was marked only just now owes nothing yet. */
	if (record && cpu->seeds_seen == kcost_globals.seeds)
		record->lost++;
}

/* Counts the current task from here on, if it should be counted and is not. */
static __always_inline void catch_up(struct cpu_state *cpu)
{
	struct task_struct *task;

	if (current_record(cpu))
		return;
	task = bpf_get_current_task_btf();
	resume(cpu, task, mark_of(task), 0);
}

SEC("tp_btf/sched_switch")
int kcost_switch(__u64 *args)
{
	struct task_struct *prev = (void *)args[1], *next = (void *)args[2];
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record = current_record(cpu);
	__u64 now = 0;

	if (!cpu)
		return 0;
	if (record) {
		now = bpf_ktime_get_ns();
		suspend(cpu, record, prev, now);
	} else {
		check_unwatched(cpu, prev);
	}
	cpu->generation = 0;
	resume(cpu, next, mark_of(next), now);
	return 0;
}

/* Some kernels leave the odd switch untraced. This runs in the task that was switched to. */
SEC("raw_tp/sched_exit_tp")
int kcost_arrive(__u64 *args)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		catch_up(cpu);
	return 0;
}

/* Not sched_process_fork, which misses io_uring's workers. */
SEC("tp_btf/task_newtask")
int kcost_new_task(__u64 *args)
{
	struct task_struct *child = (void *)args[0];
	struct kcost_mark *mark = mark_of(bpf_get_current_task_btf());
	struct kcost_tally *record = current_record(this_cpu());
	struct kcost_mark heir = {};

	if (record && !(args[1] & CLONE_THREAD))
		record->forks++;
	if (record && !mark)
		record->lost++;
	if (!mark || !(mark->flags & KCOST_MARK_TREE) ||
	    !live_record(mark->first_record, mark->generation))
		return 0;
	heir.generation = mark->generation;
	heir.first_record = mark->first_record;
	heir.flags = mark->flags;
	if (!bpf_task_storage_get(&kcost_marks, child, &heir, BPF_LOCAL_STORAGE_GET_F_CREATE) &&
	    record)
		record->lost++;
	return 0;
}

/* per_clear marks a gain of capabilities, but also a setuid file that changes nothing for root. */
static __always_inline bool gained_capabilities(const struct cred *cred,
						const struct linux_binprm *binary)
{
	__u64 permitted = 0;

	if (!binary->per_clear || !cred->uid.val)
		return false;
	bpf_core_read(&permitted, sizeof(permitted), &cred->cap_permitted);
	return permitted;
}

/* The test that begin_new_exec() makes before it takes perf's events off a task. */
static __always_inline bool is_privileged(const struct task_struct *task,
					  const struct linux_binprm *binary)
{
	const struct cred *cred = task->cred;

	return cred->euid.val != cred->uid.val || cred->egid.val != cred->gid.val ||
	       binary->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP ||
	       gained_capabilities(cred, binary);
}

SEC("tp_btf/sched_process_exec")
int kcost_exec(__u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct kcost_mark *mark = mark_of(task);
	struct cpu_state *cpu = this_cpu();
	struct kcost_tally *record;

	if (cpu && mark && mark->flags & KCOST_MARK_AWAITS_EXEC) {
		hold_cpu();
		mark->flags &= ~KCOST_MARK_AWAITS_EXEC;
		resume(cpu, task, mark, 0);
		release_cpu();
	}
	record = current_record(cpu);
	if (record && is_privileged(task, (void *)args[2]))
		record->privileged_execs++;
	return 0;
}

/*
 * Never attached: a thread runs it to mark itself, as Linux 6.1 has no pidfd for a thread. Takes a
 * generation and a record; returns 1 on success.
 */
SEC("raw_tp/none")
int kcost_enrol(__u64 *args)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = this_cpu();
	struct kcost_mark *mark =
		bpf_task_storage_get(&kcost_marks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!cpu || !mark)
		return 0;
	*mark = (struct kcost_mark){ .generation = args[0], .first_record = args[1] };
	kcost_globals.enrolled_at_ns = bpf_ktime_get_ns();
	resume(cpu, task, mark, 0);
	return 1;
}

#endif
