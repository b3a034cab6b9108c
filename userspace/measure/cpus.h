/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CPUS_H
#define KCOST_MEASURE_CPUS_H

#include <jansson.h>
#include <sched.h>

/* The CPUs that kcost was allowed when it started. */
const cpu_set_t *cpus_allowed(void);

/* The CPU to measure on: an isolated one if there is any, else the last one allowed. */
int cpus_default(void);

/* Reads a list such as "2,4-7". */
int cpus_parse(const char *list, cpu_set_t *cpus);
/* Fails unless a process can be pinned to every one of them. */
int cpus_check(const cpu_set_t *cpus);
json_t *cpus_json(const cpu_set_t *cpus);

/* Moves kcost off these CPUs, if that leaves it any. */
void cpus_avoid(const cpu_set_t *cpus);

#endif
