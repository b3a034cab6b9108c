// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/receipt.h"

#include "base/document.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "receipt/derive.h"
#include "receipt/faults.h"
#include "receipt/format.h"

enum {
	MOST_BYTES = 256 << 20
};

/* Checks the receipt, and gives it `derived` if asked. */
static int take_in(json_t *receipt, const char *name, bool derive_now)
{
	g_autoptr(Ledger) ledger = NULL;

	KCOST_TRY(format_check(receipt, name));
	if (ledger_open(json_object_get(receipt, "raw"), &ledger) < 0)
		return kcost_fail(KCOST_BAD_INPUT, "%s: %s", name, kcost_error());
	if (derive_now)
		json_object_set_new(receipt, "derived", derive(ledger));
	return 0;
}

int receipt_assemble(json_t *raw, json_t **result)
{
	json_auto_t *receipt = json_pack("{sisO}", "format", KCOST_FORMAT, "raw", raw);

	KCOST_TRY(take_in(receipt, "the new receipt", true));
	*result = g_steal_pointer(&receipt);
	return 0;
}

int receipt_accept(json_t *receipt, const char *name)
{
	/* libkcost cannot derive, so it saves its regions without. */
	bool underived = !value_at(receipt, "derived");

	KCOST_TRY(take_in(receipt, name, underived));
	if (underived && !text_is(receipt, "raw.kind", "regions"))
		return kcost_fail(KCOST_BAD_INPUT, "%s: \"derived\" is missing; get a whole copy",
				  name);
	return 0;
}

int receipt_load(const char *path, json_t **result)
{
	json_auto_t *receipt = NULL;

	KCOST_TRY(document_load(path, MOST_BYTES, &receipt));
	KCOST_TRY(receipt_accept(receipt, path));
	*result = g_steal_pointer(&receipt);
	return 0;
}

int receipt_check_figures(const json_t *receipt, const char *name)
{
	g_autoptr(Ledger) ledger = NULL;
	FAULTS(faults);

	KCOST_TRY(ledger_open(json_object_get(receipt, "raw"), &ledger));

	json_auto_t *recomputed = derive(ledger);

	check_consistency(ledger, &faults);
	check_domains(ledger, &faults);
	check_same("derived", json_object_get(receipt, "derived"), recomputed, &faults);
	if (faults.count)
		return kcost_fail(KCOST_FINDING,
				  "%s fails verification at %s; `kcost verify` tells more", name,
				  json_string_value(json_array_get(faults.first, 0)));
	return 0;
}
