/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Reading the mapped records of the probes or of the module. */
#ifndef KCOST_LIB_TALLY_H
#define KCOST_LIB_TALLY_H

#include <stddef.h>
#include <stdint.h>

#include "bpf/tally.h"

enum kcost_tally_field {
	KCOST_TALLY_CPU_NS,
	KCOST_TALLY_SYS_NS,
	KCOST_TALLY_IRQ_NS,
	KCOST_TALLY_SOFTIRQ_NS,
	KCOST_TALLY_SYSCALLS,
	KCOST_TALLY_FAULTS, /* in either mode, as perf's page-faults */
	KCOST_TALLY_FAULTS_USER,
	KCOST_TALLY_SWITCHES_VOLUNTARY,
	KCOST_TALLY_SWITCHES_INVOLUNTARY,
	KCOST_TALLY_MIGRATIONS,
	KCOST_TALLY_IRQS,
	KCOST_TALLY_IRQS_USER,
	KCOST_TALLY_USER_RETURNS,
	KCOST_TALLY_FORKS,
	KCOST_TALLY_PRIVILEGED_EXECS,
	KCOST_TALLY_LOST,
	KCOST_TALLY_IRQS_BY_KIND, /* plus an enum kcost_irq_kind */
	KCOST_TALLY_FIELDS = KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_KINDS
};

/* The mapped records of one subject. */
struct kcost_tally_view {
	const volatile struct kcost_tally *records;
	size_t count;
	int64_t clock_offset_ns; /* the kernel's CLOCK_MONOTONIC less ours: 0 outside a time
				    namespace */
};

struct kcost_tally_sum {
	uint64_t at_ns; /* CLOCK_MONOTONIC; it can serve as the window's own edge */
	uint64_t value[KCOST_TALLY_FIELDS];
};

/*
 * A snapshot for a window's edge, with no syscall and no allocation. A syscall or handler that is
 * still running counts up to now.
 */
void kcost_tally_read(const struct kcost_tally_view *view, struct kcost_tally_sum *sum);

/* What happened between two snapshots; at_ns becomes the time between them. */
void kcost_tally_subtract(const struct kcost_tally_sum *end, const struct kcost_tally_sum *begin,
			  struct kcost_tally_sum *window);

/* Its nanoseconds so far. */
uint64_t kcost_stopwatch_read(const volatile kcost_stopwatch *watch, int64_t clock_offset_ns);

/* "device", "timer", "reschedule", "call_function", "irq_work", "nmi" or "other". */
const char *kcost_irq_kind_name(enum kcost_irq_kind kind);

#endif
