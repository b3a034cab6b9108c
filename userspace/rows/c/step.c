// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "step.h"

/* -DMUTANT=NAME builds a faulty step for the gate to catch. The tests on it fold away. */
enum mutant {
	none,
	skip_copy_out,
	skip_generation_check,
	skip_fold,
};

#ifndef MUTANT
#define MUTANT none
#endif

static const enum mutant mutant = MUTANT;

static const struct verdict admitted = { 0, 0 };
static const struct verdict wrong_generation = { 1, 4 };
static const struct verdict bad_possession = { 2, 6 };

void lineage_begin(struct lineage *lineage, uint64_t context)
{
	lineage->context = context;
	lineage->possession = VACANT;
	lineage->generation = 0;
	lineage->transitions = 0;
	/* Not zeros, so that a copy that loses a word shows in the record. */
	for (unsigned int i = 0; i < EVIDENCE_WORDS; i++)
		lineage->evidence[i] = context + i + 1;
	for (unsigned int i = 0; i < RING_WORDS; i++)
		lineage->ring[i] = ~(context + i);
}

/* Changes the copy before its last check: only the copy-out rule protects the original. */
static struct verdict evolve(struct lineage *copy, enum op op, uint64_t gen_at_attach)
{
	if (copy->possession != (op == ATTACH ? VACANT : ATTACHED))
		return bad_possession;
	copy->transitions++;
	if (op == ATTACH) {
		copy->possession = ATTACHED;
		return admitted;
	}
	copy->possession = VACANT;
	if (gen_at_attach != copy->generation && mutant != skip_generation_check)
		return wrong_generation;
	copy->generation++;
	return admitted;
}

static uint32_t fold(uint32_t digest, struct verdict verdict, const struct lineage *after)
{
	uint64_t word = verdict.code + 4 * verdict.reason + 32 * after->possession +
			64 * after->context + 8191 * after->generation +
			131071 * after->transitions;

	return (digest ^ digest >> 15) * 16777619 + (uint32_t)word;
}

__attribute__((noinline)) struct verdict step(struct lineage *lineage, enum op op,
					      uint64_t gen_at_attach, uint32_t *digest)
{
	struct lineage copy = *lineage;
	struct verdict verdict = evolve(&copy, op, gen_at_attach);

	if (verdict.code == admitted.code || mutant == skip_copy_out)
		*lineage = copy;
	if (mutant != skip_fold)
		*digest = fold(*digest, verdict, lineage);
	return verdict;
}
