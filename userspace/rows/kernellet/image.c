// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* ref-kernellet: a fixed table of contexts behind 48-byte commands and 32-byte outcomes. */
#include <stdbool.h>

#include "../c/step.h"
#include "abi.h"
#include "runtime.h"

#ifndef CONTEXTS
#define CONTEXTS 8
#endif

#define PAIR_TRIALS 64

/* One object with no padding after the table, so that .bss grows by exactly a record per n. */
static struct {
	bool booted;
	uint32_t begun;
	uint32_t digest;
	uint64_t histogram[HIST_BUCKETS];
	struct lineage table[CONTEXTS];
} image __attribute__((aligned(8)));

static uint64_t empty_pair_ticks(void)
{
	uint64_t least = UINT64_MAX;

	for (int trial = 0; trial < PAIR_TRIALS; trial++) {
		uint64_t before = ticks();
		uint64_t elapsed = ticks() - before;

		if (elapsed < least)
			least = elapsed;
	}
	return least;
}

static enum fault boot(uint64_t version, struct outcome *outcome)
{
	if (version != ABI_VERSION)
		return FAULT_VERSION;
	image.booted = true;
	image.digest = FRESH_DIGEST;
	outcome->values[0] = empty_pair_ticks();
	return FAULT_NONE;
}

static enum fault begin(uint32_t context)
{
	if (context >= CONTEXTS)
		return FAULT_BOUNDS;
	if (context != image.begun)
		return FAULT_ORDER;
	lineage_begin(&image.table[image.begun++], context);
	return FAULT_NONE;
}

static enum fault apply(enum op op, const struct command *command, struct outcome *outcome)
{
	if (command->index >= image.begun)
		return FAULT_BOUNDS;

	struct lineage *lineage = &image.table[command->index];
	struct verdict verdict = step(lineage, op, command->argument, &image.digest);

	outcome->code = (uint8_t)verdict.code;
	outcome->reason = (uint8_t)verdict.reason;
	outcome->values[0] = lineage->possession;
	outcome->values[1] = lineage->generation;
	outcome->values[2] = lineage->transitions;
	return FAULT_NONE;
}

static uint64_t transitions_made(void)
{
	uint64_t total = 0;

	for (uint32_t context = 0; context < image.begun; context++)
		total += image.table[context].transitions;
	return total;
}

/* The first and last buckets are open-ended. */
static int bucket_of(uint64_t elapsed)
{
	int bucket = 63 - __builtin_clzll(elapsed | 1);

	return bucket < HIST_BUCKETS ? bucket : HIST_BUCKETS - 1;
}

/* One rdtsc pair stamps each iteration. Its cost stays in the number (contract 4.3). */
static enum fault bench(uint32_t n, uint64_t iters, struct outcome *outcome)
{
	if (!n || n > image.begun)
		return FAULT_BOUNDS;

	uint64_t made_before = transitions_made();

	for (uint64_t i = 0; i < iters; i++) {
		uint64_t before = ticks();

		step_each(image.table, n, &image.digest);

		uint64_t elapsed = ticks() - before;

		image.histogram[bucket_of(elapsed)]++;
		outcome->values[1] += elapsed;
	}
	outcome->values[0] = transitions_made() - made_before;
	return FAULT_NONE;
}

static enum fault read_histogram(uint32_t bucket, struct outcome *outcome)
{
	if (bucket >= HIST_BUCKETS)
		return FAULT_BOUNDS;
	outcome->values[0] = image.histogram[bucket];
	return FAULT_NONE;
}

static enum fault read_record(uint32_t context, uint64_t offset, struct outcome *outcome)
{
	if (context >= image.begun || offset > sizeof(struct lineage) - RECORD_CHUNK)
		return FAULT_BOUNDS;
	memcpy(outcome->values, (const char *)&image.table[context] + offset, RECORD_CHUNK);
	return FAULT_NONE;
}

static enum fault dispatch(const struct command *command, struct outcome *outcome)
{
	const uint64_t *reserved = command->reserved;

	if (reserved[0] | reserved[1] | reserved[2] | reserved[3])
		return FAULT_RESERVED;
	/* BOOT comes first, and once. */
	if (image.booted == (command->opcode == OP_BOOT))
		return FAULT_ORDER;

	switch (command->opcode) {
	case OP_BOOT:
		return boot(command->argument, outcome);
	case OP_BEGIN:
		return begin(command->index);
	case OP_ATTACH:
		return apply(ATTACH, command, outcome);
	case OP_DETACH:
		return apply(DETACH, command, outcome);
	case OP_BENCH:
		return bench(command->index, command->argument, outcome);
	case OP_HIST:
		return read_histogram(command->index, outcome);
	case OP_STACKHW:
		outcome->values[0] = stack_high_water();
		return FAULT_NONE;
	case OP_RECORD:
		return read_record(command->index, command->argument, outcome);
	default:
		return FAULT_OPCODE;
	}
}

int serve(void)
{
	struct command command;
	size_t received;

	while ((received = receive(&command, sizeof(command))) == sizeof(command)) {
		struct outcome outcome = { 0 };
		enum fault fault = dispatch(&command, &outcome);

		if (fault) {
			outcome.code = CODE_BAD_COMMAND;
			outcome.reason = (uint8_t)fault;
		}
		outcome.digest = image.digest;
		if (transmit(&outcome, sizeof(outcome)) != sizeof(outcome))
			return 1;
	}
	/* Input may end between frames, never inside one. */
	return received != 0;
}
