/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The reference transition, for the C row and the kernellet. Needs no libc. */
#ifndef ROWS_STEP_H
#define ROWS_STEP_H

#include <stdint.h>

#define FRESH_DIGEST 0x811c9dc5u
#define EVIDENCE_WORDS 14
#define RING_WORDS 21

enum op {
	ATTACH,
	DETACH,
};

enum possession {
	VACANT,
	ATTACHED,
};

struct lineage {
	uint64_t context;
	uint64_t possession;
	uint64_t generation;
	uint64_t transitions;
	/* The step carries these through its copy, and never changes them. */
	uint64_t evidence[EVIDENCE_WORDS];
	uint64_t ring[RING_WORDS];
};
_Static_assert(sizeof(struct lineage) == 312, "the contract's record is 312 bytes");

/* Both are 0 for an admitted op. */
struct verdict {
	uint32_t code;
	uint32_t reason;
};

void lineage_begin(struct lineage *lineage, uint64_t context);

/* Applies op, or refuses it and leaves the lineage as it was. Folds the outcome either way. */
struct verdict step(struct lineage *lineage, enum op op, uint64_t gen_at_attach, uint32_t *digest);

/* One iteration of the timed loop. */
static inline void step_each(struct lineage *table, uint32_t n, uint32_t *digest)
{
	for (struct lineage *lineage = table; lineage < table + n; lineage++) {
		step(lineage, ATTACH, 0, digest);
		step(lineage, DETACH, lineage->generation, digest);
	}
}

#endif
