// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/derive.h"

#include "base/document.h"
#include "receipt/control.h"

#define CORRECTED "instructions_less_irqs"

static bool is_read(const struct ledger_column *column)
{
	return column && !value_at(column->json, "why");
}

/* A control that found one instruction for each interrupt licenses taking them off again. */
static void add_corrected_column(struct ledger *ledger, json_t *derived)
{
	const struct ledger_column *instructions = ledger_column(ledger, "instructions");

	if (!text_is(derived, "control.verdict", "ONE_PER_INTERRUPT") ||
	    !control_is_of_this_host(ledger->raw) ||
	    !text_is(ledger->raw, "counters", "measured") || !ledger->run_count ||
	    !is_read(instructions) || !is_read(ledger_column(ledger, "irqs_user")) ||
	    ledger_column(ledger, CORRECTED))
		return;

	json_t *column =
		json_pack("{ssssss}", "domain", "user", "unit", "count", "source", "derived");

	json_object_set_new(object_under(derived, "columns"), CORRECTED, column);
	ledger_add_column(ledger, (struct ledger_column){ CORRECTED, column, instructions->pass,
							  "instructions", "irqs_user" });
}

json_t *derive(struct ledger *ledger)
{
	json_t *derived = json_pack("{sss[]s[]}", "standing", "SMOKE", "reasons", "notes");

	control_derive(ledger->raw, derived);
	add_corrected_column(ledger, derived);
	if (ledger->scaled) {
		derive_cells(ledger, derived);
	} else if (!ledger_is(ledger, "control")) {
		derive_summary(ledger, derived);
		derive_breakdown(ledger, derived);
	}
	if (ledger->campaign) {
		derive_footprint(ledger, derived);
		derive_census(ledger, derived);
	}
	derive_notes(ledger, derived);
	derive_standing(ledger, derived);
	return derived;
}
