/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The CPU's performance monitoring units: none, one, or one for each type of core. */
#ifndef KCOST_LIB_PMU_H
#define KCOST_LIB_PMU_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define KCOST_PMU_FOLDER "/sys/bus/event_source/devices"
#define KCOST_MAX_PMUS 4

struct kcost_pmu {
	char name[48];
	uint32_t type;
	bool hybrid; /* there are others, and this one counts only on its cpus */
	cpu_set_t cpus;
};

/* Returns how many there are, or fails with KCOST_UNAVAILABLE where there is none. */
int kcost_pmus_find(struct kcost_pmu pmus[KCOST_MAX_PMUS]);

/* The one that counts on this CPU. */
int kcost_pmu_of_cpu(int cpu, struct kcost_pmu *pmu);

#endif
