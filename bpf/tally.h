/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The record in which the probes and the module count, and which userspace maps and reads.
 * Included from BPF, kernel and user code.
 *
 * A subject has one record per CPU, or just one if it is a single thread. Counts only grow, and a
 * window is the difference of two sums. There is no lock and no sequence count: every field is one
 * aligned word that means something alone, and that only one context on one CPU writes at a time.
 */
#ifndef KCOST_BPF_TALLY_H
#define KCOST_BPF_TALLY_H

#include <linux/types.h>

/* In brackets, the lines of /proc/interrupts on x86. Elsewhere every interrupt is a DEVICE's. */
enum kcost_irq_kind {
	KCOST_IRQ_DEVICE,	 /* the numbered lines, once however many handlers share one */
	KCOST_IRQ_TIMER,	 /* [LOC] */
	KCOST_IRQ_RESCHEDULE,	 /* [RES] */
	KCOST_IRQ_CALL_FUNCTION, /* [CAL], both vectors; TLB shootdowns are among them */
	KCOST_IRQ_WORK,		 /* [IWI] */
	KCOST_IRQ_NMI,		 /* [NMI] */
	KCOST_IRQ_OTHER,	 /* [TRM THR DFR SPU ERR PLT] */
	KCOST_IRQ_KINDS
};

/* What an interrupt hit. A writer that cannot tell uses KERNEL, and does not offer irqs_user. */
enum kcost_irq_mode {
	KCOST_IRQ_IN_KERNEL,
	KCOST_IRQ_IN_USER,
	KCOST_IRQ_MODES
};

/*
 * A stopwatch in one word, so that a reader can clip an interval that straddles a window's edge.
 * Stopped it holds 2 * total; running, 2 * (total - start) + 1. Nanoseconds of CLOCK_MONOTONIC.
 */
typedef __u64 kcost_stopwatch;

#define KCOST_STOPWATCH_RUNS(watch) ((watch)&1)
#define KCOST_STOPWATCH_STARTED(watch, now) ((watch)-2 * (now) + 1)
#define KCOST_STOPWATCH_STOPPED(watch, now) ((watch) + 2 * (now)-1)

struct kcost_tally {
	__u64 generation;	 /* probes only: which subject owns the record, or 0 */
	kcost_stopwatch cpu;	 /* on a CPU */
	kcost_stopwatch sys;	 /* on a CPU between a syscall's entry and its exit */
	kcost_stopwatch irq;	 /* in interrupt handlers */
	kcost_stopwatch softirq; /* in softirq handlers */
	__u64 syscalls;		 /* entries */
	__u64 faults_user;	 /* page faults taken in user mode */
	__u64 faults_kernel;	 /* page faults that the kernel took on the subject's behalf */
	__u64 switches_voluntary;
	__u64 switches_involuntary;
	__u64 migrations;
	__u64 user_returns;	/* module only */
	__u64 forks;		/* processes, not threads, that the subject created */
	__u64 privileged_execs; /* execs, setuid for one, at which perf_event lets go of a task */
	__u64 lost;		/* times that the writer lost sight of one of the subject's tasks */
	__u64 irqs[KCOST_IRQ_KINDS]
		  [KCOST_IRQ_MODES]; /* an interrupt adds to exactly one of these */
	__u64 padding[3];	     /* to 256 bytes: no cache line is shared */
};

_Static_assert(sizeof(struct kcost_tally) == 256, "the record is an ABI");

#endif
