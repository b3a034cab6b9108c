/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The one table of columns. Receipts list them in this order. */
#ifndef KCOST_LIB_COLUMNS_H
#define KCOST_LIB_COLUMNS_H

#include <jansson.h>

enum kcost_column_id {
	KCOST_COLUMN_INSTRUCTIONS,
	KCOST_COLUMN_BRANCHES,
	KCOST_COLUMN_CYCLES,
	KCOST_COLUMN_COND_BRANCHES,
	KCOST_COLUMN_BRANCH_MISSES,
	KCOST_COLUMN_L1D_ACCESS,
	KCOST_COLUMN_L1D_MISS,
	KCOST_COLUMN_L1I_MISS,
	KCOST_COLUMN_WALL_NS,
	KCOST_COLUMN_CPU_NS,
	KCOST_COLUMN_RDTSC_TICKS,
	KCOST_COLUMN_PEAK_RSS,
	KCOST_COLUMN_SYS_NS,
	KCOST_COLUMN_SYSCALLS,
	KCOST_COLUMN_FAULTS,
	KCOST_COLUMN_FAULTS_USER,
	KCOST_COLUMN_SWITCHES_VOLUNTARY,
	KCOST_COLUMN_SWITCHES_INVOLUNTARY,
	KCOST_COLUMN_MIGRATIONS,
	KCOST_COLUMN_IRQS,
	KCOST_COLUMN_IRQS_USER,
	KCOST_COLUMN_IRQ_NS,
	KCOST_COLUMN_SOFTIRQ_NS,
	KCOST_COLUMN_USER_RETURNS,
	KCOST_COLUMN_KERNEL_INSTRUCTIONS,
	KCOST_COLUMN_KERNEL_CYCLES,
	KCOST_COLUMN_RUSAGE_USER_NS,
	KCOST_COLUMN_RUSAGE_SYS_NS,
	KCOST_COLUMN_RUSAGE_SWITCHES,
	KCOST_COLUMNS
};

struct kcost_column {
	const char *name;
	const char *domain; /* "user", "kernel" or "both" */
	const char *unit;   /* "count", "ns", "bytes" or "ticks" */
};

extern const struct kcost_column kcost_columns[KCOST_COLUMNS];

/* NULL for a name that is not in the table, such as an extra event's. */
const struct kcost_column *kcost_column_find(const char *name);

/* Writes raw.columns.NAME afresh and returns it, borrowed. */
json_t *kcost_column_declare(json_t *raw, const struct kcost_column *column, const char *source);

#endif
