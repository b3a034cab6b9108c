// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * tamper RECEIPT
 *
 * Changes each value of `derived` in turn, then removes and duplicates runs. Prints how many
 * changes verification rejected, and fails at the first that it did not.
 */
#include <glib.h>
#include <math.h>
#include <stdio.h>

#include "base/document.h"
#include "lib/error.h"
#include "lib/scope.h"
#include "receipt/audit.h"
#include "receipt/receipt.h"

/* A whole audit takes milliseconds, so only about this many changes of each sort get one. */
enum {
	WHOLE_AUDITS = 12
};

struct trial {
	json_t *receipt;
	GRand *random;
	long rejected;
};

static bool is_sound(const json_t *receipt)
{
	KCOST_CLEANUP(audit_clear) struct audit audit = { 0 };

	return !audit_receipt(receipt, &audit) && audit_is_sound(&audit);
}

static json_t *changed(const json_t *value)
{
	if (json_is_integer(value))
		return json_integer(json_integer_value(value) + 1);
	if (json_is_real(value))
		return json_real(json_real_value(value) +
				 1e-8 * fmax(1, fabs(json_real_value(value))));
	if (json_is_string(value))
		return json_sprintf("%s.", json_string_value(value));
	if (json_is_boolean(value))
		return json_boolean(json_is_false(value));
	return json_is_array(value) ? json_pack("[i]", 0) : json_integer(0);
}

/* The parent is compared with its recomputed twin, which is what an audit does on its way down. */
static void expect_rejected(struct trial *trial, const json_t *parent, const json_t *twin)
{
	FAULTS(faults);

	check_same("", parent, twin, &faults);
	if (!faults.count || (!g_rand_int_range(trial->random, 0, 1 + trial->rejected / 2) &&
			      is_sound(trial->receipt)))
		g_error("a change passed in %.500s", json_dumps(parent, 0));
	trial->rejected++;
}

static bool has_parts(const json_t *value)
{
	return json_array_size(value) || json_object_size(value);
}

static void change_each(struct trial *trial, json_t *parent, const json_t *twin)
{
	const char *key;
	json_t *value;
	size_t i;

	json_object_foreach(parent, key, value) {
		if (has_parts(value)) {
			change_each(trial, value, json_object_get(twin, key));
			continue;
		}
		json_incref(value);
		json_object_set_new(parent, key, changed(value));
		expect_rejected(trial, parent, twin);
		json_object_set_new(parent, key, value);
	}
	json_array_foreach(parent, i, value) {
		if (has_parts(value)) {
			change_each(trial, value, json_array_get(twin, i));
			continue;
		}
		json_incref(value);
		json_array_set_new(parent, i, changed(value));
		expect_rejected(trial, parent, twin);
		json_array_set_new(parent, i, value);
	}
}

static void change_runs(struct trial *trial, json_t *runs)
{
	for (int round = 0; round < WHOLE_AUDITS && json_array_size(runs); round++) {
		size_t i = g_rand_int_range(trial->random, 0, json_array_size(runs));
		json_t *run = json_incref(json_array_get(runs, i));

		json_array_insert(runs, i, run);
		if (is_sound(trial->receipt))
			g_error("run %zu passed twice", i);
		json_array_remove(runs, i);
		json_array_remove(runs, i);
		if (is_sound(trial->receipt))
			g_error("run %zu was not missed", i);
		json_array_insert_new(runs, i, run);
		trial->rejected += 2;
	}
}

int main(int argc, char **argv)
{
	KCOST_CLEANUP(audit_clear) struct audit audit = { 0 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	json_auto_t *receipt = NULL;

	if (argc != 2 || receipt_load(argv[1], &receipt) || audit_receipt(receipt, &audit))
		g_error("give one receipt. %s", kcost_error());

	struct trial trial = { receipt, random };

	change_each(&trial, value_at(receipt, "derived"), audit.recomputed);
	change_runs(&trial, value_at(receipt, "raw.runs"));
	change_runs(&trial, value_at(receipt, "raw.control.runs"));
	if (!is_sound(receipt))
		g_error("the receipt is not sound even unchanged");
	printf("%ld\n", trial.rejected);
	return 0;
}
