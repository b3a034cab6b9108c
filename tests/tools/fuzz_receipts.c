// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * fuzz_receipts SEED ROUNDS RECEIPT...
 *
 * Damages receipts at random, and takes each through the reader, verify, compare and report. It
 * fails by crashing, which is what the sanitizers are for. A round depends on SEED + its number
 * alone, so one can be run again by itself.
 */
#include <glib.h>
#include <stdlib.h>

#include "base/document.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "receipt/audit.h"
#include "receipt/comparison.h"
#include "receipt/receipt.h"
#include "report/comparison.h"

#define PICK(random, count) g_rand_int_range(random, 0, count)

static const char odd_values[] = "[0, 1, 2, 3, 4, -1, 2.0, 0.5, 1e308, 1073741824, "
				 "9007199254740991, 9223372036854775807, null, true, false, "
				 "\"\", \"%s%n\", \"a.b: c\", \"\\u001b[2J<b>\", \"instructions\", "
				 "\"campaign\", \"stat\", \"marginal\", \"control\", \"regions\", "
				 "\"simulated\", \"kernel\", \"ns\", [], {}, [1]]";
static const char *const odd_keys[] = {
	"why",	"error",   "skipped", "interrupted", "pass",
	"lost", "windows", "exit",    "simulated",   "instructions"
};

static struct {
	long read, reported;
} reached;

/* A place in a document. Going down at random favours its many small parts over its long lists. */
struct spot {
	json_t *parent, *value;
	const char *key;
	size_t index;
};

static struct spot pick_spot(GRand *random, json_t *parent)
{
	size_t size = json_array_size(parent) + json_object_size(parent);
	struct spot spot = { parent, .index = PICK(random, size) };
	void *member = json_object_iter(parent);

	for (size_t i = 0; member && i < spot.index; i++)
		member = json_object_iter_next(parent, member);
	spot.key = json_object_iter_key(member);
	spot.value = member ? json_object_iter_value(member) : json_array_get(parent, spot.index);
	if (json_array_size(spot.value) + json_object_size(spot.value) && PICK(random, 6))
		return pick_spot(random, spot.value);
	return spot;
}

static void put(struct spot spot, json_t *value)
{
	if (spot.key)
		json_object_set_new(spot.parent, spot.key, value);
	else
		json_array_set_new(spot.parent, spot.index, value);
}

/* Mostly of the type that is there, so that the damage gets past the reader. */
static json_t *odd_value(GRand *random, const json_t *like)
{
	json_auto_t *values = json_loads(odd_values, 0, NULL);
	json_t *value;
	int tries = PICK(random, 30);

	do
		value = json_array_get(values, PICK(random, json_array_size(values)));
	while (json_typeof(value) != json_typeof(like) && tries--);
	return json_incref(value);
}

static void damage(GRand *random, json_t *part)
{
	if (!json_object_size(part))
		return;

	struct spot spot = pick_spot(random, part);
	int how = PICK(random, 6);

	if (how == 0 && spot.key)
		json_object_del(spot.parent, spot.key);
	else if (how == 0)
		json_array_remove(spot.parent, spot.index);
	else if (how == 1 && spot.key)
		json_object_set_new(spot.parent, odd_keys[PICK(random, KCOST_COUNT(odd_keys))],
				    odd_value(random, spot.value));
	else if (how == 1)
		json_array_append_new(spot.parent, json_deep_copy(spot.value));
	else if (how == 2)
		put(spot, json_deep_copy(pick_spot(random, spot.parent).value));
	else
		put(spot, odd_value(random, spot.value));
}

/* Through the real file reader, with a byte changed now and then. */
static int reread(GRand *random, const json_t *document, json_t **receipt)
{
	KCOST_AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);
	KCOST_AUTO_FILE FILE *file = tmpfile();
	g_autofree char *path = g_strdup_printf("/dev/fd/%d", fileno(file));
	size_t size = strlen(text);

	if (!PICK(random, 10))
		text[PICK(random, size)] = (char)PICK(random, 256);
	fwrite(text, 1, PICK(random, 50) ? size : (size_t)PICK(random, size), file);
	fflush(file);
	return receipt_load(path, receipt);
}

static void compare(const json_t *before, const json_t *after, FILE *out)
{
	g_autoptr(page_t) page = page_new();
	json_auto_t *comparison = NULL;

	if (comparison_make(before, after, &comparison))
		return;
	comparison_limit(comparison, 5, NULL);
	comparison_show(page, comparison);
	page_write(page, out, REPORT_TEXT);
}

static void use(GRand *random, const json_t *receipt, const json_t *original, FILE *out)
{
	KCOST_CLEANUP(audit_clear) struct audit audit = { 0 };

	if (audit_receipt(receipt, &audit))
		g_error("the audit refused what the reader took: %s", kcost_error());
	if (receipt_check_figures(receipt, "fuzzed"))
		return;
	reached.reported++;
	compare(original, receipt, out);
	compare(receipt, original, out);
	report_write(out, receipt, PICK(random, REPORT_CSV + 1));
}

static void run_round(guint32 seed, const json_t *originals, FILE *out)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	const json_t *original =
		json_array_get(originals, PICK(random, json_array_size(originals)));
	json_auto_t *copy = json_deep_copy(original), *receipt = NULL, *forged = NULL;

	for (int left = 1 + PICK(random, 3); left; left--)
		damage(random, PICK(random, 4) ? value_at(copy, "raw") : copy);
	if (reread(random, copy, &receipt))
		return;
	reached.read++;
	use(random, receipt, original, out);

	/* A forger derives again, and so reaches everything behind verification. */
	if (receipt_assemble(value_at(receipt, "raw"), &forged))
		g_error("cannot derive what the reader took: %s", kcost_error());

	KCOST_CLEANUP(audit_clear) struct audit audit = { 0 };

	if (audit_receipt(forged, &audit) || audit.figures.count)
		g_error("seed %u: deriving twice gave two results", seed);
	use(random, forged, original, out);
}

int main(int argc, char **argv)
{
	KCOST_AUTO_FILE FILE *out = fopen("/dev/null", "we");
	json_auto_t *originals = json_array();

	if (argc < 4)
		g_error("usage: fuzz_receipts SEED ROUNDS RECEIPT...");
	for (int i = 3; i < argc; i++) {
		json_t *receipt = NULL;

		if (receipt_load(argv[i], &receipt))
			g_error("%s", kcost_error());
		json_array_append_new(originals, receipt);
	}
	for (long round = 0; round < strtol(argv[2], NULL, 10); round++)
		run_round(strtol(argv[1], NULL, 10) + round, originals, out);
	printf("{\"read\": %ld, \"reported\": %ld}\n", reached.read, reached.reported);
	return 0;
}
