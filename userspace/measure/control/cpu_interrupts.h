/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* One CPU's column of /proc/interrupts: the count that needs no privilege. */
#ifndef KCOST_MEASURE_CONTROL_CPU_INTERRUPTS_H
#define KCOST_MEASURE_CONTROL_CPU_INTERRUPTS_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel's counts wrap at 32 bits, and so do these. */
struct cpu_interrupts {
	uint32_t total, nmis;
	bool has_nmis;
};

/* False if the text has no column for the CPU. */
bool cpu_interrupts_parse(const char *text, int cpu, struct cpu_interrupts *counts);
int cpu_interrupts_read(int cpu, struct cpu_interrupts *counts);

#endif
