/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* A meter's sources, opened on one subject: a tree, or the calling thread. */
#ifndef KCOST_LIB_TAPS_H
#define KCOST_LIB_TAPS_H

#include "lib/slots.h"

/* The open groups of a plan. */
struct kcost_bank {
	const struct kcost_plan *plan; /* NULL if there is none */
	struct kcost_group groups[KCOST_MAX_PMUS];
};

struct kcost_tap {
	struct kcost_tally_view view; /* no records if the source is not there */
	char *failure;		      /* why it is not, for this subject alone */
};

struct kcost_taps {
	const struct kcost_meter *meter;
	int pass;
	bool peeks;	  /* the hardware counters are read with no syscall */
	bool makes_calls; /* some bank is read with one */
	struct kcost_tap probes, module;
	struct kcost_watch *watch;
	struct kcost_module *module_handle;
	uint64_t misses_before;
	struct kcost_bank hardware, software, smi;
};

/* pid is KCOST_THIS_THREAD, or a process that is held before its exec. Close it on failure too. */
int kcost_taps_open(const struct kcost_meter *meter, pid_t pid, int pass, struct kcost_taps *taps);
void kcost_taps_close(struct kcost_taps *taps);

/* In a child of fork(), before closing: lets go without disturbing the parent. */
void kcost_taps_disown(struct kcost_taps *taps);

/* Hands over what must be closed. What stays behind is enough to take readings from. */
void kcost_taps_move(struct kcost_taps *from, struct kcost_taps *to);

#endif
