// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Seeded mutations of good files and replies. A reader must accept each or refuse it with a
 * message; the sanitizers judge the rest. KCOST_FUZZ_ROUNDS makes it run longer.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "base/document.h"
#include "lib/error.h"
#include "measure/campaign/driver.h"
#include "measure/campaign/placeholders.h"

#define PICK(array) ((array)[below(G_N_ELEMENTS(array))])
#define SECOND "tests/second-campaign"

static GRand *dice;
static char *scratch;
static long rounds;

static size_t below(size_t limit)
{
	return g_rand_int_range(dice, 0, MAX(limit, 1));
}

static void mutate_bytes(GString *text)
{
	static const char *const pieces[] = { "\n",   "\r", " ", "-",  "18446744073709551616",
					      "\xff", "\"", "[", "%s", "\\u0000" };
	size_t at = below(text->len), length = below(MIN(12, text->len - at + 1));

	switch (below(5)) {
	case 0:
		g_string_erase(text, at, length);
		break;
	case 1:
		g_string_insert(text, at, PICK(pieces));
		break;
	case 2:
		g_string_insert_c(text, at, below(256));
		break;
	case 3:
		for (size_t left = below(2) ? 130 : 4090; left; left--)
			g_string_insert_c(text, at, '7');
		break;
	default:
		memset(text->str + at, below(2) ? 0xff : below(256), length);
	}
}

static json_t *odd_value(void)
{
	static const char *const values[] = {
		"null",	  "true",    "0",	  "1",	 "8",	       "9",
		"-1",	  "1024",    "1048576",	  "2.5", "4.0",	       "9007199254740991",
		"1e300",  "\"\"",    "\"{n}\"",	  "[]",	 "\"frames\"", "\"data\"",
		"[0, 8]", "[0, 32]", "[1, 1, 1]", "{}",	 "[[]]",       "\"/\"",
	};

	return json_loads(PICK(values), JSON_DECODE_ANY, NULL);
}

/* Walks down at random, then replaces, drops or adds a member, so that the file still parses. */
static void mutate_value(json_t *parent)
{
	static const char *const keys[] = { "data", "offset", "n", "image", "commit", "mutants" };
	size_t index = below(json_array_size(parent) + json_object_size(parent));
	void *member = json_object_iter(parent);

	for (size_t i = 0; member && i < index; i++)
		member = json_object_iter_next(parent, member);

	json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
	g_autofree char *key = g_strdup(member ? json_object_iter_key(member) : "");
	size_t choice = below(4);

	if ((json_array_size(child) || json_object_size(child)) && below(8))
		mutate_value(child);
	else if (choice == 0)
		member ? json_object_del(parent, key) : json_array_remove(parent, index);
	else if (choice == 1)
		member ? json_object_set(parent, PICK(keys), child)
		       : json_array_append(parent, child);
	else if (member)
		json_object_set_new(parent, key, odd_value());
	else
		json_array_set_new(parent, index, odd_value());
}

static void write_mutation(const json_t *good, const char *path)
{
	json_auto_t *copy = json_deep_copy(good);

	for (size_t left = 1 + below(2); left; left--)
		mutate_value(copy);

	KCOST_AUTO_FREE char *dump = json_dumps(copy, 0);
	g_autoptr(GString) text = g_string_new(dump);

	if (!below(5))
		mutate_bytes(text);
	g_unlink(path);
	assert_true(g_file_set_contents_full(path, text->str, text->len, G_FILE_SET_CONTENTS_NONE,
					     0600, NULL));
}

static json_t *load_good(const char *path)
{
	json_t *good = NULL;

	assert_int_equal(document_load(path, 1 << 20, &good), 0);
	return good;
}

static json_t *first_vectors(size_t count)
{
	json_t *file = load_good("vectors/vectors.json");

	while (json_array_size(value_at(file, "vectors")) > count)
		json_array_remove(value_at(file, "vectors"), count);
	return file;
}

/* Both outcomes must be common, or the mutations reach too little of the reader. */
static void fuzz(const json_t *good, int (*attempt)(const char *path), int refusal)
{
	g_autofree char *path = g_build_filename(scratch, "mutated.json", NULL);
	long accepted = 0;

	for (long round = 0; round < rounds; round++) {
		if (good)
			write_mutation(good, path);
		kcost_set_error("%s", "");

		int status = attempt(path);

		accepted += status == 0;
		assert_true(status == 0 || (status == refusal && *kcost_error()));
	}
	g_unlink(path);
	assert_in_range(accepted, rounds / 50, rounds - rounds / 50);
}

/* What the stand-in row is about to say, and how often it garbles a reply. */
static GString *pending;
static const struct abi *speaking;
static size_t garble_one_in;

int __wrap_process_send(struct process *process, const void *data, size_t size, int timeout_ms);
int __wrap_process_receive(struct process *process, void *buffer, size_t size, int timeout_ms);

static void prepare_line(const char *asked)
{
	static const char *const replies[][2] = {
		{ "begin", "ready\n" },
		{ "bench", "done 5e0c41d2\n" },
		{ "record", "record 00ff00ff\n" },
		{ "attach", "outcome 0 0 1 0 1 5e0c41d2\n" },
		{ "detach", "outcome 1 4 1 0 1 5e0c41d2\r\n" },
		{ "end", "vmhwm 1234\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
		if (!strncmp(asked, replies[i][0], strlen(replies[i][0])))
			g_string_assign(pending, replies[i][1]);
}

int __wrap_process_send(struct process *process, const void *data, size_t size, int timeout_ms)
{
	(void)process, (void)timeout_ms;
	if (speaking) {
		g_string_set_size(pending,
				  size / speaking->command_bytes * speaking->outcome_bytes);
		memset(pending->str, 0, pending->len);
	} else {
		prepare_line(data);
	}
	if (!below(garble_one_in))
		mutate_bytes(pending);
	return 0;
}

int __wrap_process_receive(struct process *process, void *buffer, size_t size, int timeout_ms)
{
	size_t count = below(3) ? pending->len : 1 + below(pending->len);

	(void)process, (void)timeout_ms;
	assert_true(size > 0);
	if (!pending->len)
		return kcost_fail(KCOST_SUBJECT_FAILED, "the row has no more to say");
	count = MIN(count, size);
	memcpy(buffer, pending->str, count);
	g_string_erase(pending, 0, count);
	return count;
}

static int talk(struct link *link)
{
	g_autoptr(GString) record = g_string_new(NULL);
	struct outcome outcome;

	KCOST_TRY(link_begin(link, 1 + below(200)));
	KCOST_TRY(link->driver->step(link, &(struct op){ false, 0, 0 }, &outcome));
	KCOST_TRY(link->driver->record(link, 0, record));
	KCOST_TRY(link->driver->step(link, &(struct op){ true, 0, 7 }, &outcome));
	KCOST_TRY(link->driver->bench(link, 0));
	assert_true(g_utf8_validate(link->digest, -1, NULL));
	if (!speaking)
		__wrap_process_send(NULL, "end", 3, 0);
	return link->driver->finish(link);
}

static int talk_to(struct abi *abi)
{
	json_auto_t *spec = json_pack("{si}", "record_bytes", 312);
	const struct row row = { .spec = spec, .abi = abi };
	LINK_AUTO struct link link = {
		.row = &row,
		.driver = abi ? &frames_driver : &lines_driver,
		.process.input = -1,
		.timeout_ms = 60000,
		.facts = json_object(),
	};

	speaking = abi;
	return talk(&link);
}

static int try_campaign(const char *path)
{
	CAMPAIGN_AUTO struct campaign campaign = { 0 };

	KCOST_TRY(campaign_load(path, &campaign));
	for (size_t i = 0; i < campaign.rows->len; i++) {
		const struct row *row = campaign.rows->pdata[i];
		const struct placeholders values = { "/out", "/cache", "none", 8 };
		g_auto(GStrv) run = expand_command(value_at(row->spec, "run"), &values);

		assert_non_null(run[0]);
	}
	return campaign_select(&campaign, NULL, NULL);
}

static void anchor(json_t *owner, const char *key)
{
	g_autofree char *folder = g_canonicalize_filename(SECOND, NULL);
	g_autofree char *path = g_canonicalize_filename(text_at(owner, key) ?: "", folder);

	json_object_set_new(owner, key, json_string(path));
}

static void campaign_files(void **state)
{
	json_auto_t *good = load_good(SECOND "/campaign.json"), *few = first_vectors(1);
	g_autofree char *vectors = g_build_filename(scratch, "vectors.json", NULL);
	json_t *row;
	size_t i;

	(void)state;
	assert_int_equal(json_dump_file(few, vectors, 0), 0);
	json_object_set_new(good, "vectors", json_string(vectors));
	anchor(value_at(good, "subject"), "directory");
	json_array_foreach(value_at(good, "rows"), i, row) {
		anchor(row, "directory");
		anchor(value_at(row, "image"), "abi");
	}
	fuzz(good, try_campaign, KCOST_BAD_INPUT);
	g_unlink(vectors);
}

static int try_vectors(const char *path)
{
	json_auto_t *file = NULL;
	const json_t *vector, *entry;
	struct outcome expected;
	struct op op;
	size_t i, j;

	KCOST_TRY(vectors_load(path, &file));
	json_array_foreach(value_at(file, "vectors"), i, vector) {
		json_array_foreach(value_at(vector, "ops"), j, entry) {
			vectors_op(entry, &op, &expected);
			assert_in_range(op.context, 0, integer_at(vector, "contexts") - 1);
		}
	}
	return 0;
}

static void vector_files(void **state)
{
	json_auto_t *good = first_vectors(3);

	(void)state;
	fuzz(good, try_vectors, KCOST_BAD_INPUT);
}

/* A description that was accepted is then used, which is where a bad offset would bite. */
static int try_abi(const char *path)
{
	struct abi *abi = NULL;
	int status = abi_load(path, &abi);

	if (status == 0) {
		int talked = talk_to(abi);

		assert_true(talked == 0 || talked == KCOST_SUBJECT_FAILED);
	}
	abi_free(abi);
	return status;
}

static void abi_files(void **state)
{
	json_auto_t *good = load_good("vectors/ref-kernellet.abi.json");

	(void)state;
	garble_one_in = 1000;
	fuzz(good, try_abi, KCOST_BAD_INPUT);
}

static struct abi *protocol;

static int try_replies(const char *path)
{
	(void)path;
	return talk_to(protocol);
}

static void line_replies(void **state)
{
	(void)state;
	garble_one_in = 4;
	fuzz(NULL, try_replies, KCOST_SUBJECT_FAILED);
}

static void frame_replies(void **state)
{
	assert_int_equal(abi_load("vectors/ref-kernellet.abi.json", &protocol), 0);
	line_replies(state);
	g_clear_pointer(&protocol, abi_free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(campaign_files), cmocka_unit_test(vector_files),
		cmocka_unit_test(abi_files),	  cmocka_unit_test(line_replies),
		cmocka_unit_test(frame_replies),
	};

	rounds = strtol(getenv("KCOST_FUZZ_ROUNDS") ?: "1000", NULL, 10);
	dice = g_rand_new_with_seed(1);
	pending = g_string_new(NULL);
	scratch = g_dir_make_tmp("kcost-fuzz-XXXXXX", NULL);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	g_rmdir(scratch);
	return failed;
}
