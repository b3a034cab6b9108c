/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the probes share with their loader, besides the tally record. */
#ifndef KCOST_BPF_PROBES_H
#define KCOST_BPF_PROBES_H

#include "bpf/tally.h"

enum kcost_mark_flags {
	KCOST_MARK_TREE = 1, /* one record per CPU, and new tasks inherit the mark */
	KCOST_MARK_AWAITS_EXEC = 2,
};

/* What a task was in the middle of when it left its CPU. */
enum kcost_paused {
	KCOST_PAUSED_ROW = 0xffff, /* the breakdown's row for its syscall */
	KCOST_PAUSED_SYSCALL = 1 << 16,
	KCOST_PAUSED_SOFTIRQ = 1 << 17, /* PREEMPT_RT can preempt one */
};

/* In the storage of each watched task. The loader sets the first three fields. */
struct kcost_mark {
	__u64 generation; /* the mark is void once its records bear another */
	__u32 first_record;
	__u32 flags;
	__u64 next_arrival; /* how many switches the task will have made when it next gets a CPU */
	__u32 last_cpu;	    /* plus one; 0 before it is first seen */
	__u32 paused;	    /* enum kcost_paused */
};

/* The whole of the probes' .bss. */
struct kcost_globals {
	__u64 seeds; /* grows after a process is marked, which may be on a CPU and never leave it */
	__u64 enrolled_at_ns; /* the kernel's clock; a time namespace shifts the loader's */
};

/* The breakdown's rows: syscalls by number, vectors by kind, then device interrupts by number. */
enum {
	KCOST_ROW_OTHER_SYSCALL = 1023, /* out of range, or of the 32-bit ABI */
	KCOST_ROW_IRQ_KINDS,
	KCOST_ROW_IRQ_LINES = KCOST_ROW_IRQ_KINDS + KCOST_IRQ_KINDS,
	KCOST_BREAKDOWN_ROWS = 3072
};

struct kcost_breakdown_row {
	__u64 count;
	kcost_stopwatch time;
};

/* One beside each record of a tree. */
struct kcost_breakdown_table {
	struct kcost_breakdown_row rows[KCOST_BREAKDOWN_ROWS];
};

#endif
