/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_ABI_H
#define KCOST_MEASURE_CAMPAIGN_ABI_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	ABI_FRAME_MAX = 1024,
	ABI_FIELDS_MAX = 32,
	ABI_BUCKETS_MAX = 256,
};

enum abi_op {
	ABI_BOOT,
	ABI_BEGIN,
	ABI_ATTACH,
	ABI_DETACH,
	ABI_BENCH,
	ABI_HIST,
	ABI_STACKHW,
	ABI_RECORD,
	ABI_OPS
};

struct abi_field {
	const char *name;
	size_t offset, size;
	bool constant;
	uint64_t value;
};

struct abi_frame {
	size_t count;
	struct abi_field fields[ABI_FIELDS_MAX];
};

/* How an image lays out its commands and outcomes. */
struct abi {
	json_t *file;
	size_t command_bytes, outcome_bytes, buckets;
	struct {
		bool described;
		struct abi_frame command, outcome;
	} ops[ABI_OPS];
};

/* What kcost can put into a command. */
struct abi_request {
	uint64_t n, context, gen_at_attach, iters, bucket, offset;
};

/* Free the result even after a failure. */
int abi_load(const char *path, struct abi **abi);
void abi_free(struct abi *abi);
const char *abi_op_name(enum abi_op op);

/* The field that kcost fills in or reads under this name, or NULL. */
const struct abi_field *abi_variable(const struct abi_frame *frame, const char *name);

/* These two fail with KCOST_SUBJECT_FAILED: a value does not fit, or a constant differs. */
int abi_encode(const struct abi *abi, enum abi_op op, const struct abi_request *request,
	       uint8_t *command);
int abi_check_outcome(const struct abi *abi, enum abi_op op, const uint8_t *outcome);

uint64_t abi_read(const struct abi_field *field, const uint8_t *frame);

#endif
