// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <endian.h>
#include <glib.h>
#include <inttypes.h>

#include "base/document.h"
#include "base/shape.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "measure/campaign/abi.h"

#define ABI_FILE_MAX (1 << 20)
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define STEP_OUTCOME NAMES("code", "reason", "possession", "generation", "transitions", "digest")

/* The fields that kcost knows in a frame. The first one may be required. */
struct known_fields {
	const char *const *names;
	bool first_required;
};

static const struct {
	const char *name;
	struct known_fields command, outcome;
} known_ops[ABI_OPS] = {
	[ABI_BOOT] = { "BOOT", { NAMES("n") }, { NAMES("rdtsc_pair_ticks") } },
	[ABI_BEGIN] = { "BEGIN", { NAMES("context") }, { NAMES(NULL) } },
	[ABI_ATTACH] = { "ATTACH", { NAMES("context"), true }, { STEP_OUTCOME, true } },
	[ABI_DETACH] = { "DETACH",
			 { NAMES("context", "gen_at_attach"), true },
			 { STEP_OUTCOME, true } },
	[ABI_BENCH] = { "BENCH",
			{ NAMES("iters", "n"), true },
			{ NAMES("transitions", "digest", "rdtsc_ticks") } },
	[ABI_HIST] = { "HIST", { NAMES("bucket"), true }, { NAMES("count"), true } },
	[ABI_STACKHW] = { "STACKHW", { NAMES(NULL) }, { NAMES("bytes"), true } },
	[ABI_RECORD] = { "RECORD", { NAMES("context", "offset"), true }, { NAMES("data"), true } },
};

static const struct shape number = { .type = SHAPE_INTEGER };
static const struct shape field_shape = { NULL, SHAPE_ARRAY, &number, .min = 2, .max = 3 };

static const struct shape op_keys[] = {
	{ "command", SHAPE_MAP, &field_shape, .max = ABI_FIELDS_MAX },
	{ "outcome", SHAPE_MAP, &field_shape, .max = ABI_FIELDS_MAX },
	{ 0 },
};

static const struct shape hist_keys[] = {
	{ "command", SHAPE_MAP, &field_shape, .max = ABI_FIELDS_MAX },
	{ "outcome", SHAPE_MAP, &field_shape, .max = ABI_FIELDS_MAX },
	{ "buckets", SHAPE_INTEGER, .min = 1, .max = ABI_BUCKETS_MAX },
	{ 0 },
};

static const struct shape ops_keys[] = {
	{ "BOOT", SHAPE_OBJECT, op_keys },
	{ "BEGIN", SHAPE_OBJECT, op_keys },
	{ "ATTACH", SHAPE_OBJECT, op_keys },
	{ "DETACH", SHAPE_OBJECT, op_keys },
	{ "BENCH", SHAPE_OBJECT, op_keys },
	{ "HIST", SHAPE_OBJECT, hist_keys, .optional = true },
	{ "STACKHW", SHAPE_OBJECT, op_keys, .optional = true },
	{ "RECORD", SHAPE_OBJECT, op_keys, .optional = true },
	{ 0 },
};

static const struct shape file_keys[] = {
	{ "format", SHAPE_INTEGER, .min = 1, .max = 1 },
	{ "command_bytes", SHAPE_INTEGER, .min = 1, .max = ABI_FRAME_MAX },
	{ "outcome_bytes", SHAPE_INTEGER, .min = 1, .max = ABI_FRAME_MAX },
	{ "ops", SHAPE_OBJECT, ops_keys },
	{ 0 },
};

static const struct shape file_shape = { NULL, SHAPE_OBJECT, file_keys };

const char *abi_op_name(enum abi_op op)
{
	return known_ops[op].name;
}

const struct abi_field *abi_variable(const struct abi_frame *frame, const char *name)
{
	for (size_t i = 0; i < frame->count; i++)
		if (!frame->fields[i].constant && !strcmp(frame->fields[i].name, name))
			return &frame->fields[i];
	return NULL;
}

static bool fits(uint64_t value, size_t size)
{
	return size >= sizeof(value) || value >> (8 * size) == 0;
}

static int check_field(const struct abi_field *field, const struct known_fields *known,
		       size_t frame_bytes, const char *place)
{
	bool any_size = !field->constant && !strcmp(field->name, "data");

	if (!field->constant && !g_strv_contains(known->names, field->name)) {
		g_autofree char *names = g_strjoinv(", ", (char **)known->names);

		return kcost_fail(KCOST_BAD_INPUT,
				  "%s has the unknown field \"%s\"; kcost knows %s here, and a "
				  "constant is [offset, size, value]",
				  place, field->name, *names ? names : "none");
	}
	if (field->size < 1 || (field->size > sizeof(uint64_t) && !any_size))
		return kcost_fail(KCOST_BAD_INPUT, "%s.%s has size %zu; a field is 1 to 8 bytes",
				  place, field->name, field->size);
	if (field->offset + field->size > frame_bytes)
		return kcost_fail(KCOST_BAD_INPUT, "%s.%s ends beyond the frame's %zu bytes", place,
				  field->name, frame_bytes);
	if (!fits(field->value, field->size))
		return kcost_fail(KCOST_BAD_INPUT, "%s.%s: %" PRIu64 " does not fit in %zu bytes",
				  place, field->name, field->value, field->size);
	return 0;
}

static int read_frame(json_t *fields, const struct known_fields *known, size_t frame_bytes,
		      const char *place, struct abi_frame *frame)
{
	const char *name;
	json_t *numbers;

	json_object_foreach(fields, name, numbers) {
		struct abi_field *field = &frame->fields[frame->count++];

		*field = (struct abi_field){
			.name = name,
			.offset = json_integer_value(json_array_get(numbers, 0)),
			.size = json_integer_value(json_array_get(numbers, 1)),
			.constant = json_array_size(numbers) == 3,
			.value = json_integer_value(json_array_get(numbers, 2)),
		};
		KCOST_TRY(check_field(field, known, frame_bytes, place));
	}
	if (known->first_required && !abi_variable(frame, known->names[0]))
		return kcost_fail(KCOST_BAD_INPUT, "%s needs the field \"%s\", as [offset, size]",
				  place, known->names[0]);
	return 0;
}

static int check_no_overlap(const struct abi_frame *frame, const char *place)
{
	for (const struct abi_field *a = frame->fields; a < frame->fields + frame->count; a++)
		for (const struct abi_field *b = frame->fields; b < a; b++)
			if (a->offset < b->offset + b->size && b->offset < a->offset + a->size)
				return kcost_fail(KCOST_BAD_INPUT, "%s: \"%s\" overlaps \"%s\"",
						  place, a->name, b->name);
	return 0;
}

static int read_op(struct abi *abi, enum abi_op op, const char *path)
{
	json_t *frames = json_object_get(value_at(abi->file, "ops"), abi_op_name(op));
	g_autofree char *command = g_strdup_printf("%s: ops.%s.command", path, abi_op_name(op));
	g_autofree char *outcome = g_strdup_printf("%s: ops.%s.outcome", path, abi_op_name(op));

	if (!frames)
		return 0;
	abi->ops[op].described = true;
	KCOST_TRY(read_frame(value_at(frames, "command"), &known_ops[op].command,
			     abi->command_bytes, command, &abi->ops[op].command));
	KCOST_TRY(check_no_overlap(&abi->ops[op].command, command));
	return read_frame(value_at(frames, "outcome"), &known_ops[op].outcome, abi->outcome_bytes,
			  outcome, &abi->ops[op].outcome);
}

int abi_load(const char *path, struct abi **loaded)
{
	struct abi *abi = *loaded = g_new0(struct abi, 1);

	KCOST_TRY(document_load(path, ABI_FILE_MAX, &abi->file));
	KCOST_TRY(shape_check(abi->file, &file_shape, path));
	abi->command_bytes = integer_at(abi->file, "command_bytes");
	abi->outcome_bytes = integer_at(abi->file, "outcome_bytes");
	abi->buckets = integer_at(abi->file, "ops.HIST.buckets");
	for (enum abi_op op = 0; op < ABI_OPS; op++)
		KCOST_TRY(read_op(abi, op, path));
	return 0;
}

void abi_free(struct abi *abi)
{
	if (abi)
		json_decref(abi->file);
	g_free(abi);
}

static uint64_t requested(const struct abi_request *request, const char *name)
{
	const struct {
		const char *name;
		uint64_t value;
	} values[] = {
		{ "context", request->context },
		{ "offset", request->offset },
		{ "n", request->n },
		{ "gen_at_attach", request->gen_at_attach },
		{ "iters", request->iters },
		{ "bucket", request->bucket },
	};

	for (size_t i = 0; i < KCOST_COUNT(values); i++)
		if (!strcmp(values[i].name, name))
			return values[i].value;
	g_assert_not_reached();
}

int abi_encode(const struct abi *abi, enum abi_op op, const struct abi_request *request,
	       uint8_t *command)
{
	const struct abi_frame *frame = &abi->ops[op].command;

	memset(command, 0, abi->command_bytes);
	for (size_t i = 0; i < frame->count; i++) {
		const struct abi_field *field = &frame->fields[i];
		uint64_t value = field->constant ? field->value : requested(request, field->name);
		uint64_t bytes = htole64(value);

		if (!fits(value, field->size))
			return kcost_fail(KCOST_SUBJECT_FAILED,
					  "%" PRIu64
					  " does not fit in the %zu bytes of %s's \"%s\"",
					  value, field->size, abi_op_name(op), field->name);
		memcpy(command + field->offset, &bytes, field->size);
	}
	return 0;
}

uint64_t abi_read(const struct abi_field *field, const uint8_t *frame)
{
	uint64_t bytes = 0;

	memcpy(&bytes, frame + field->offset, field->size);
	return le64toh(bytes);
}

int abi_check_outcome(const struct abi *abi, enum abi_op op, const uint8_t *outcome)
{
	const struct abi_frame *frame = &abi->ops[op].outcome;

	for (size_t i = 0; i < frame->count; i++) {
		const struct abi_field *field = &frame->fields[i];

		if (field->constant && abi_read(field, outcome) != field->value)
			return kcost_fail(KCOST_SUBJECT_FAILED,
					  "%s's \"%s\" is %" PRIu64 ", where the ABI description "
					  "has %" PRIu64,
					  abi_op_name(op), field->name, abi_read(field, outcome),
					  field->value);
	}
	return 0;
}
