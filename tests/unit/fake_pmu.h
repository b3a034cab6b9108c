/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* A PMU that misbehaves to order, with its corner of /sys. Software events stay the kernel's. */
#ifndef KCOST_TESTS_FAKE_PMU_H
#define KCOST_TESTS_FAKE_PMU_H

#include <stdbool.h>
#include <stdint.h>

#define FAKE_NO_EVENT UINT64_MAX
/* What a turn of work adds to any event but instructions and branches. */
#define FAKE_OTHER_RATE 3

enum fake_core {
	FAKE_BIG,
	FAKE_LITTLE
};

extern struct fake_pmu {
	int counters;		 /* one event more opens and never runs; two more are refused */
	int backed;		 /* a group's later events run, but read 0, as under a hypervisor */
	uint64_t dead;		 /* the config of an event that counts nothing */
	uint64_t unsupported;	 /* and of one that does not open */
	int instructions_a_turn; /* 2 is right */
	bool multiplexing;	 /* every group runs half of the time */
	bool seccomp;		 /* every event is denied */
	int torn_reads;		 /* so many reads fail as during a fork */
	enum fake_core core;	 /* where the work runs */
	bool guest;
	bool tickless; /* no interrupt comes unless a sampling event asks for them */
	uint64_t smis; /* in the next piece of work */
} fake;

/* A test's setup and teardown: one PMU with room for everything, and a privileged user. */
int fake_start(void **state);
int fake_stop(void **state);

void fake_no_pmu(void);
void fake_hybrid(void);
void fake_smi_counter(void);
void fake_paranoid(int level);
void fake_work(uint64_t turns);

#endif
