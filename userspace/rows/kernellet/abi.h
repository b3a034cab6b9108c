/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The kernellet's frames. vectors/ref-kernellet.abi.json describes them to kcost. */
#ifndef KERNELLET_ABI_H
#define KERNELLET_ABI_H

#include <stdint.h>

#define ABI_VERSION 1
#define HIST_BUCKETS 16
#define RECORD_CHUNK 24

enum opcode {
	OP_BOOT = 1, /* argument: ABI_VERSION; gives the ticks of an empty rdtsc pair */
	OP_BEGIN,    /* index: the first context that has not begun */
	OP_ATTACH,   /* index: context; gives possession, generation, transitions */
	OP_DETACH,   /* as ATTACH; argument: gen_at_attach */
	OP_BENCH,    /* index: n; argument: iters; gives transitions made, ticks */
	OP_HIST,     /* index: b; gives the iterations that took 2^b ticks up to twice that */
	OP_STACKHW,  /* gives the most stack used, in bytes */
	OP_RECORD,   /* index: context; argument: offset; gives RECORD_CHUNK bytes */
};

/* Codes 1 and 2 are the step's refusals. This one is the image's, with a fault as its reason. */
#define CODE_BAD_COMMAND 3

enum fault {
	FAULT_NONE,
	FAULT_OPCODE,
	FAULT_RESERVED,
	FAULT_VERSION,
	FAULT_ORDER,
	FAULT_BOUNDS,
};

struct command {
	uint32_t opcode;
	uint32_t index;
	uint64_t argument;
	uint64_t reserved[4]; /* must be 0 */
};
_Static_assert(sizeof(struct command) == 48, "the contract's command is 48 bytes");

struct outcome {
	uint8_t code;
	uint8_t reason;
	uint16_t reserved;
	uint32_t digest; /* in every outcome */
	uint64_t values[3];
};
_Static_assert(sizeof(struct outcome) == 32, "the contract's outcome is 32 bytes");

#endif
