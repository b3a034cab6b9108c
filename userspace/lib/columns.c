// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/columns.h"

#include <string.h>

#include "lib/members.h"

const struct kcost_column kcost_columns[KCOST_COLUMNS] = {
	[KCOST_COLUMN_INSTRUCTIONS] = { "instructions", "user", "count" },
	[KCOST_COLUMN_BRANCHES] = { "branches", "user", "count" },
	[KCOST_COLUMN_CYCLES] = { "cycles", "user", "count" },
	[KCOST_COLUMN_COND_BRANCHES] = { "cond_branches", "user", "count" },
	[KCOST_COLUMN_BRANCH_MISSES] = { "branch_misses", "user", "count" },
	[KCOST_COLUMN_L1D_ACCESS] = { "l1d_access", "user", "count" },
	[KCOST_COLUMN_L1D_MISS] = { "l1d_miss", "user", "count" },
	[KCOST_COLUMN_L1I_MISS] = { "l1i_miss", "user", "count" },
	[KCOST_COLUMN_WALL_NS] = { "wall_ns", "both", "ns" },
	[KCOST_COLUMN_CPU_NS] = { "cpu_ns", "both", "ns" },
	[KCOST_COLUMN_RDTSC_TICKS] = { "rdtsc_ticks", "both", "ticks" },
	[KCOST_COLUMN_PEAK_RSS] = { "peak_rss", "user", "bytes" },
	[KCOST_COLUMN_SYS_NS] = { "sys_ns", "kernel", "ns" },
	[KCOST_COLUMN_SYSCALLS] = { "syscalls", "kernel", "count" },
	[KCOST_COLUMN_FAULTS] = { "faults", "kernel", "count" },
	[KCOST_COLUMN_FAULTS_USER] = { "faults_user", "kernel", "count" },
	[KCOST_COLUMN_SWITCHES_VOLUNTARY] = { "switches_voluntary", "kernel", "count" },
	[KCOST_COLUMN_SWITCHES_INVOLUNTARY] = { "switches_involuntary", "kernel", "count" },
	[KCOST_COLUMN_MIGRATIONS] = { "migrations", "kernel", "count" },
	[KCOST_COLUMN_IRQS] = { "irqs", "kernel", "count" },
	[KCOST_COLUMN_IRQS_USER] = { "irqs_user", "kernel", "count" },
	[KCOST_COLUMN_IRQ_NS] = { "irq_ns", "kernel", "ns" },
	[KCOST_COLUMN_SOFTIRQ_NS] = { "softirq_ns", "kernel", "ns" },
	[KCOST_COLUMN_USER_RETURNS] = { "user_returns", "kernel", "count" },
	[KCOST_COLUMN_KERNEL_INSTRUCTIONS] = { "kernel_instructions", "kernel", "count" },
	[KCOST_COLUMN_KERNEL_CYCLES] = { "kernel_cycles", "kernel", "count" },
	[KCOST_COLUMN_RUSAGE_USER_NS] = { "rusage_user_ns", "user", "ns" },
	[KCOST_COLUMN_RUSAGE_SYS_NS] = { "rusage_sys_ns", "kernel", "ns" },
	[KCOST_COLUMN_RUSAGE_SWITCHES] = { "rusage_switches", "kernel", "count" },
};

const struct kcost_column *kcost_column_find(const char *name)
{
	for (int id = 0; id < KCOST_COLUMNS; id++)
		if (strcmp(kcost_columns[id].name, name) == 0)
			return &kcost_columns[id];
	return NULL;
}

json_t *kcost_column_declare(json_t *raw, const struct kcost_column *column, const char *source)
{
	json_t *columns = object_under(raw, "columns");

	json_object_set_new(columns, column->name,
			    json_pack("{ss ss ss}", "domain", column->domain, "unit", column->unit,
				      "source", source));
	return json_object_get(columns, column->name);
}
