/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Interrupts on demand, for a thread that is pinned. They end with the process, however it ends. */
#ifndef KCOST_MEASURE_CONTROL_INJECTOR_H
#define KCOST_MEASURE_CONTROL_INJECTOR_H

#include <jansson.h>

#include "lib/module.h"

#define INJECTOR_MAX_KINDS 2

enum injection_kind {
	INJECT_NONE,
	INJECT_TIMER,
	INJECT_IPI,
	INJECT_CPU_CLOCK
};

struct injection {
	enum injection_kind kind;
	unsigned int rate_hz;
};

struct injector {
	struct kcost_module *module; /* borrowed; NULL for a cpu-clock event instead */
	int cpu, sender_cpu, limit_ms;
	enum injection_kind kinds[INJECTOR_MAX_KINDS]; /* those that work here, a timer first */
	size_t kind_count;
	int clock_fd;
};

/* Tries each kind, and says in the control why one does not work. */
void injector_prepare(struct injector *injector, struct kcost_module *module, int cpu, int run_ms,
		      json_t *control);

/* Every start that succeeds needs its stop. `delivered` is -1 where nothing counts it. */
int injector_start(struct injector *injector, struct injection injection);
int injector_stop(struct injector *injector, struct injection injection, int64_t *delivered);

const char *injection_name(enum injection_kind kind);

#endif
