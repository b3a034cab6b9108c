/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What both arms stand on: a pinned thread, interrupts on demand, and all that watches it. */
#ifndef KCOST_MEASURE_CONTROL_RIG_H
#define KCOST_MEASURE_CONTROL_RIG_H

#include <jansson.h>

#include "lib/group.h"
#include "lib/probes.h"
#include "measure/control/control.h"
#include "measure/control/injector.h"

/* A reading comes from the first of these that has it. */
enum tallier {
	BY_MODULE,
	BY_PROBES,
	TALLIERS
};

struct rig {
	int cpu;
	struct injector injector;
	struct kcost_module *module;
	struct kcost_probes *probes;
	struct kcost_watch *watch;
	const struct kcost_tally_view *views[TALLIERS]; /* NULL for one that is not there */
	struct kcost_group smi;
};

#define RIG_AUTO KCOST_CLEANUP(rig_close)

/* On a zeroed rig, from the pinned thread. It describes itself in the control. */
int rig_open(struct rig *rig, const struct control_options *options, json_t *control);
void rig_close(struct rig *rig);

struct trial {
	struct injection injection;
	const struct kcost_group *group; /* may be closed */
	void (*work)(void *context);
	void *context;
};

/*
 * Runs the work once. Gives what the group counted, and the rest of one of raw.control.runs, with
 * `dropped` if the counts must not be used.
 */
int rig_run(struct rig *rig, const struct trial *trial, struct kcost_counts *counts, json_t **run);

#endif
