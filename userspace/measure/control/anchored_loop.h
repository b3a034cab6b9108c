/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The known loop behind a fenced read of a counter, so that its progress is known to the count. */
#ifndef KCOST_MEASURE_CONTROL_ANCHORED_LOOP_H
#define KCOST_MEASURE_CONTROL_ANCHORED_LOOP_H

#include <stddef.h>
#include <stdint.h>

#define ANCHORED_LOOPS 2

struct anchor {
	uint64_t value;	   /* the PMU register */
	uint64_t sequence; /* the word that was passed, as it was just after the read */
};

/* The assembly lays this out. */
struct anchored_loop {
	struct anchor (*run)(uint64_t turns, uint32_t counter, const volatile uint32_t *sequence);
	uintptr_t after_read, top, branch, end;
	const char *fence;
};

extern const struct anchored_loop anchored_loops[ANCHORED_LOOPS];

/* The highest counter number that the loops can read. */
extern const uint32_t anchored_max_counter;

/* Where the kernel saves the instruction pointer and the loop's count register. */
extern const uint32_t anchored_ip_offset, anchored_turns_offset;

struct loop_progress {
	uint64_t instructions, branches;
};

/* What has retired since the anchor's value, for an ip from after_read up to but not at end. */
struct loop_progress anchored_progress(const struct anchored_loop *loop, uint64_t turns,
				       uintptr_t ip, uint64_t turns_left);

#endif
