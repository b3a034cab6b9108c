/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_SENTINEL_H
#define KCOST_MEASURE_SENTINEL_H

#include <jansson.h>
#include <sched.h>

struct sentinel {
	cpu_set_t cpus;
	json_int_t looped_ns; /* the CPU time of its loops so far */
	json_int_t first_idle_ns[CPU_SETSIZE];
};

/* Times the fixed loop on each CPU, and returns the next of raw.sentinels. No row may be alive. */
json_t *sentinel_read(struct sentinel *sentinel);

#endif
