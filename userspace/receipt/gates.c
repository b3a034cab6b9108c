// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "receipt/faults.h"
#include "receipt/rules.h"

const char *const rule_names[RULES + 1] = {
	"possession", "evolution", "wrong-generation", "copy-out", "digest", NULL,
};
const char *const required_mutants[] = { "skip-copy-out", "skip-generation-check", NULL };

static size_t place_of(const struct ledger_row *row, size_t i)
{
	return g_array_index(row->gates, size_t, i);
}

static const json_t *gate_of(const struct ledger *ledger, const struct ledger_row *row, size_t i)
{
	return json_array_get(json_object_get(ledger->raw, "gates"), place_of(row, i));
}

static bool rule_is(const json_t *gate, const char *rule, const char *state)
{
	return text_is(json_object_get(gate, "rules"), rule, state);
}

static bool passed(const json_t *gate)
{
	for (const char *const *rule = rule_names; *rule; rule++)
		if (rule_is(gate, *rule, "failed"))
			return false;
	return true_at(gate, "passed") && !value_at(gate, "failure") && integer_at(gate, "ops");
}

/* A crash catches nothing: the suite must have seen a field differ. */
static bool caught(const json_t *gate)
{
	return !true_at(gate, "passed") && value_at(gate, "failure.field");
}

static void check_gate(const struct ledger *ledger, const struct ledger_row *row, size_t i,
		       struct faults *faults)
{
	const json_t *gate = gate_of(ledger, row, i);
	const char *mutant = text_at(gate, "mutant");
	size_t place = place_of(row, i);

	if (mutant && true_at(gate, "passed"))
		fault(faults, "raw.gates[%zu]: the %s mutant of %s survived the vector suite",
		      place, mutant, row->name);
	if (!row->runs->len)
		return;
	if (!mutant && !passed(gate))
		fault(faults, "raw.gates[%zu]: %s was timed though it failed the vector suite",
		      place, row->name);
	if (MAX(integer_at(gate, "begin_ns"), integer_at(gate, "end_ns")) >
	    integer_at(ledger->runs[0].json, "begin_ns"))
		fault(faults, "raw.gates[%zu]: a gate of %s ended after the first timing run began",
		      place, row->name);
}

/* A row is gated once, unless it is built for each n: then each build is. */
static void check_cells_gated(const struct ledger *ledger, const struct ledger_row *row,
			      struct faults *faults)
{
	g_autoptr(GHashTable) gated = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < row->gates->len; i++) {
		const json_t *gate = gate_of(ledger, row, i);

		if (text_at(gate, "mutant"))
			continue;
		if (!json_is_integer(value_at(gate, "n")))
			return;
		g_hash_table_add(gated, ledger_cell(ledger, row->name, integer_at(gate, "n")));
	}
	for (size_t i = 0; i < row->cells->len; i++) {
		const struct ledger_cell *cell = row->cells->pdata[i];

		if (cell->runs->len && !g_hash_table_contains(gated, cell))
			fault(faults,
			      "raw.gates: %s was timed at n = %lld without passing the vector "
			      "suite",
			      row->name, cell->n);
	}
}

static bool catches(const struct ledger *ledger, const struct ledger_row *row, const char *mutant)
{
	for (size_t i = 0; i < row->gates->len; i++) {
		const json_t *gate = gate_of(ledger, row, i);

		if (text_is(gate, "mutant", mutant) && caught(gate) &&
		    integer_at(gate, "end_ns") <= integer_at(ledger->runs[0].json, "begin_ns"))
			return true;
	}
	return false;
}

static void check_row(const struct ledger *ledger, const struct ledger_row *row,
		      struct faults *faults)
{
	json_t *mutant;
	size_t i;

	for (i = 0; i < row->gates->len; i++)
		check_gate(ledger, row, i, faults);
	if (!row->runs->len)
		return;
	check_cells_gated(ledger, row, faults);
	json_array_foreach(value_at(row->declared, "mutants"), i, mutant)
		if (!catches(ledger, row, json_string_value(mutant)))
			fault(faults, "raw.gates: the %s mutant of %s was not caught before timing",
			      json_string_value(mutant), row->name);
}

void check_gates(const struct ledger *ledger, struct faults *faults)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		check_row(ledger, row, faults);
	for (const char *const *mutant = required_mutants; *mutant && ledger->run_count; mutant++) {
		bool found = false;

		LEDGER_EACH(row, ledger->rows, ledger->row_count)
			found = found || catches(ledger, row, *mutant);
		if (!found)
			fault(faults, "raw.gates: no %s mutant was caught before timing", *mutant);
	}
}

/* Each build is a program of its own, so what one has shown says nothing of another. */
static bool holds_rule(const struct ledger *ledger, const struct ledger_row *row, const char *rule)
{
	bool held = false;

	for (size_t i = 0; i < row->gates->len; i++) {
		const json_t *gate = gate_of(ledger, row, i);

		if (text_at(gate, "mutant"))
			continue;
		if (!rule_is(gate, rule, "held"))
			return false;
		held = true;
	}
	return held;
}

void check_rules(const struct ledger *ledger, struct faults *faults)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		for (const char *const *rule = rule_names; *rule && row->runs->len; rule++)
			if (!holds_rule(ledger, row, *rule))
				fault(faults, "raw.gates: the rule %s is unchecked for %s", *rule,
				      row->name);
}
