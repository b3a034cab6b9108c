// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "receipt/derive.h"

/* One syscall's or interrupt source's sums over a row's runs. */
struct share {
	const char *name;
	double count, ns;
};

static gint dearest_first(gconstpointer first, gconstpointer second)
{
	const struct share *a = first, *b = second;

	if (a->ns != b->ns)
		return a->ns > b->ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void add_run(GHashTable *shares, json_t *tallies)
{
	const char *name;
	json_t *tally;

	json_object_foreach(tallies, name, tally) {
		struct share *share = g_hash_table_lookup(shares, name);

		if (!share) {
			share = g_new0(struct share, 1);
			share->name = name;
			g_hash_table_insert(shares, (char *)name, share);
		}
		share->count += integer_at(tally, "count");
		share->ns += integer_at(tally, "ns");
	}
}

static void add_kind(const struct ledger_row *row, const char *kind, json_t *derived)
{
	g_autoptr(GHashTable) shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	size_t runs = 0;

	LEDGER_RUNS(run, row->runs) {
		json_t *tallies = value_at(json_object_get(run->json, "breakdown"), kind);

		runs += tallies != NULL;
		add_run(shares, tallies);
	}

	g_autoptr(GList) order = g_list_sort(g_hash_table_get_values(shares), dearest_first);

	for (const GList *item = order; item; item = item->next) {
		const struct share *share = item->data;

		json_array_append_new(array_under(derived, "breakdown"),
				      json_pack("{sOsssssfsf}", "row",
						json_object_get(row->json, "name"), "kind", kind,
						"name", share->name, "count", share->count / runs,
						"ns", share->ns / runs));
	}
}

void derive_breakdown(const struct ledger *ledger, json_t *derived)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count) {
		add_kind(row, "syscalls", derived);
		add_kind(row, "irqs", derived);
	}
}
