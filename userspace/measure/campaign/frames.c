// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <inttypes.h>
#include <limits.h>

#include "base/document.h"
#include "lib/error.h"
#include "measure/campaign/driver.h"

/* Commands sent at once, and their outcomes. Both fit in any pipe, so neither side can jam. */
struct batch {
	enum abi_op op;
	size_t count;
	uint8_t commands[PIPE_BUF];
	uint8_t outcomes[PIPE_BUF + 1];
};

typedef int outcome_reader(struct link *link, const uint8_t *outcome, void *context);

static const struct abi_field *outcome_field(const struct link *link, enum abi_op op,
					     const char *name)
{
	return abi_variable(&link->row->abi->ops[op].outcome, name);
}

static int exchange_batch(struct link *link, struct batch *batch)
{
	const struct abi *abi = link->row->abi;
	size_t wanted = batch->count * abi->outcome_bytes, size = 0;
	int64_t deadline = link_deadline(link);
	int status = process_send(&link->process, batch->commands,
				  batch->count * abi->command_bytes, link->timeout_ms);

	/* One byte more than is due shows an image whose outcomes are longer than described. */
	while (status >= 0 && size < wanted) {
		status = link_receive(link, batch->outcomes + size, wanted + 1 - size, deadline);
		size += MAX(status, 0);
	}
	if (status < 0 && size % abi->outcome_bytes)
		return kcost_fail(status,
				  "at %s, %zu of %zu bytes came, so check outcome_bytes: %s",
				  abi_op_name(batch->op), size, wanted, kcost_error());
	if (status < 0)
		return kcost_fail(status, "at %s: %s", abi_op_name(batch->op), kcost_error());
	if (size > wanted)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "it answered %s with more than the %zu bytes of an outcome",
				  abi_op_name(batch->op), abi->outcome_bytes);
	for (size_t i = 0; i < batch->count; i++)
		KCOST_TRY(abi_check_outcome(abi, batch->op,
					    batch->outcomes + i * abi->outcome_bytes));
	return 0;
}

/* Sends one command; its outcome is then at the start of batch->outcomes. */
static int exchange(struct link *link, enum abi_op op, struct abi_request request,
		    struct batch *batch)
{
	batch->op = op;
	batch->count = 1;
	request.n = link->contexts;
	KCOST_TRY(abi_encode(link->row->abi, op, &request, batch->commands));
	return exchange_batch(link, batch);
}

/* The same op many times over, with one field of the request rising by a stride. */
struct series {
	enum abi_op op;
	size_t count;
	struct abi_request request;
	uint64_t *rising, stride;
	outcome_reader *read; /* or NULL */
	void *context;
};

static int exchange_series(struct link *link, struct series *series)
{
	const struct abi *abi = link->row->abi;
	size_t room = PIPE_BUF / MAX(abi->command_bytes, abi->outcome_bytes);
	struct batch batch;

	batch.op = series->op;
	for (size_t left = series->count; left; left -= batch.count) {
		batch.count = MIN(left, room);
		for (size_t i = 0; i < batch.count; i++, *series->rising += series->stride)
			KCOST_TRY(abi_encode(abi, batch.op, &series->request,
					     batch.commands + i * abi->command_bytes));
		KCOST_TRY(exchange_batch(link, &batch));
		for (size_t i = 0; series->read && i < batch.count; i++)
			KCOST_TRY(series->read(link, batch.outcomes + i * abi->outcome_bytes,
					       series->context));
	}
	return 0;
}

/* Keeps a field of the outcome under a key, if the ABI has that field. */
static int keep_number(const struct link *link, const struct batch *batch, const char *name,
		       json_t *object, const char *key)
{
	const struct abi_field *field = outcome_field(link, batch->op, name);

	if (!field)
		return 0;
	KCOST_TRY(link_check_number(key, abi_read(field, batch->outcomes)));
	json_object_set_new(object, key, json_integer(abi_read(field, batch->outcomes)));
	return 0;
}

static void read_digest(const struct abi_field *field, const uint8_t *outcome, char *digest)
{
	*digest = '\0';
	if (field)
		snprintf(digest, DIGEST_MAX + 1, "%0*" PRIx64, 2 * (int)field->size,
			 abi_read(field, outcome));
}

static int frames_begin(struct link *link)
{
	struct series begins = { ABI_BEGIN, link->contexts, .rising = &begins.request.context,
				 .stride = 1 };
	struct batch boot;

	KCOST_TRY(exchange(link, ABI_BOOT, (struct abi_request){ 0 }, &boot));
	KCOST_TRY(keep_number(link, &boot, "rdtsc_pair_ticks", object_under(link->facts, "image"),
			      "rdtsc_pair_ticks"));
	return exchange_series(link, &begins);
}

static int frames_step(struct link *link, const struct op *op, struct outcome *outcome)
{
	struct abi_request request = { .context = op->context, .gen_at_attach = op->gen_at_attach };
	struct batch step;

	KCOST_TRY(exchange(link, op->detach ? ABI_DETACH : ABI_ATTACH, request, &step));
	for (enum outcome_field i = 0; i < OUTCOME_FIELDS; i++) {
		const struct abi_field *field = outcome_field(link, step.op, outcome_names[i]);

		if (!field || i == OUTCOME_DIGEST)
			read_digest(field, step.outcomes, outcome->fields[i]);
		else
			outcome_set_number(outcome, i, abi_read(field, step.outcomes));
	}
	return 0;
}

static int append_data(struct link *link, const uint8_t *outcome, void *text)
{
	const struct abi_field *data = outcome_field(link, ABI_RECORD, "data");

	/* printf for each byte would be a tenth of kcost's time in a campaign. */
	for (size_t i = data->offset; i < data->offset + data->size; i++) {
		g_string_append_c(text, "0123456789abcdef"[outcome[i] >> 4]);
		g_string_append_c(text, "0123456789abcdef"[outcome[i] & 15]);
	}
	return 0;
}

static int frames_record(struct link *link, uint64_t context, GString *text)
{
	const struct abi_field *data = outcome_field(link, ABI_RECORD, "data");
	size_t bytes = integer_at(link->row->spec, "record_bytes");

	if (!data)
		return 0;

	struct series pieces = {
		.op = ABI_RECORD,
		.count = (bytes + data->size - 1) / data->size,
		.request = { .context = context },
		.rising = &pieces.request.offset,
		.stride = data->size,
		.read = append_data,
		.context = text,
	};

	KCOST_TRY(exchange_series(link, &pieces));
	g_string_truncate(text, 2 * bytes);
	return 0;
}

static int frames_bench(struct link *link, uint64_t iters)
{
	const struct abi_field *transitions = outcome_field(link, ABI_BENCH, "transitions");
	uint64_t due = 2 * link->contexts * iters;
	struct batch bench;

	KCOST_TRY(exchange(link, ABI_BENCH, (struct abi_request){ .iters = iters }, &bench));
	if (transitions && abi_read(transitions, bench.outcomes) != due)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "BENCH did %" PRIu64 " transitions, where %" PRIu64 " were due",
				  abi_read(transitions, bench.outcomes), due);
	read_digest(outcome_field(link, ABI_BENCH, "digest"), bench.outcomes, link->digest);
	return keep_number(link, &bench, "rdtsc_ticks", link->facts, "rdtsc_ticks");
}

static int append_count(struct link *link, const uint8_t *outcome, void *image)
{
	uint64_t count = abi_read(outcome_field(link, ABI_HIST, "count"), outcome);

	KCOST_TRY(link_check_number("a HIST count", count));
	json_array_append_new(array_under(image, "hist"), json_integer(count));
	return 0;
}

static int frames_finish(struct link *link)
{
	json_t *image = object_under(link->facts, "image");
	struct series buckets = {
		.op = ABI_HIST,
		.count = link->row->abi->buckets,
		.rising = &buckets.request.bucket,
		.stride = 1,
		.read = append_count,
		.context = image,
	};
	struct batch stack;

	KCOST_TRY(exchange_series(link, &buckets));
	if (link->row->abi->ops[ABI_STACKHW].described) {
		KCOST_TRY(exchange(link, ABI_STACKHW, (struct abi_request){ 0 }, &stack));
		KCOST_TRY(keep_number(link, &stack, "bytes", image, "stack_bytes"));
	}
	process_close_input(&link->process);
	return 0;
}

const struct driver frames_driver = {
	.begin = frames_begin,
	.step = frames_step,
	.record = frames_record,
	.bench = frames_bench,
	.finish = frames_finish,
};
