// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/audit.h"

#include "base/document.h"
#include "lib/error.h"
#include "receipt/control.h"
#include "receipt/derive.h"

static struct finding from_faults(enum judgement judgement, const struct faults *faults)
{
	const char *first = json_string_value(json_array_get(faults->first, 0));

	if (faults->count == 1)
		return finding_new(judgement, "%s", first);
	return finding_new(judgement, "%s (and %zu more)", first, faults->count - 1);
}

static size_t rows_timed(const struct ledger *ledger)
{
	size_t count = 0;

	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		count += row->runs->len > 0;
	return count;
}

static struct finding judge_suite(const struct ledger *ledger)
{
	FAULTS(faults);
	size_t caught = 0, i;
	json_t *gate;

	if (!ledger->campaign)
		return finding_new(JUDGED_NOT_APPLICABLE, "only a campaign has a vector suite");
	check_gates(ledger, &faults);
	if (faults.count)
		return from_faults(JUDGED_VIOLATED, &faults);
	if (!rows_timed(ledger))
		return finding_new(JUDGED_NOT_APPLICABLE, "no row was timed");
	check_rules(ledger, &faults);
	if (faults.count)
		return from_faults(JUDGED_NOT_CHECKABLE, &faults);
	json_array_foreach(value_at(ledger->raw, "gates"), i, gate)
		caught += text_at(gate, "mutant") && value_at(gate, "failure.field");
	return finding_new(
		JUDGED_HOLDS,
		"every timed row (%zu) passed all five rules, and %zu mutants were caught, "
		"before the first timing run",
		rows_timed(ledger), caught);
}

static struct finding judge_subject(const struct ledger *ledger, const json_t *recomputed)
{
	const json_t *reviewed = value_at(ledger->campaign, "subject.reviewed");
	const char *commit = text_at(reviewed, "commit");
	FAULTS(faults);

	if (!times_an_image(ledger))
		return finding_new(JUDGED_NOT_APPLICABLE, "no image was timed");
	check_subject(ledger, &faults);
	if (faults.count)
		return from_faults(JUDGED_VIOLATED, &faults);
	return finding_new(JUDGED_HOLDS,
			   "%lld of %lld census witnesses held at %s %.12s, with the features and "
			   "toolchain (%s) that the campaign calls reviewed",
			   integer_at(recomputed, "census.held"),
			   integer_at(recomputed, "census.witnesses"),
			   commit ? "commit" : "source hash", commit ?: text_at(reviewed, "sha256"),
			   text_at(reviewed, "toolchain"));
}

static bool same_cell(const json_t *stored, const json_t *recomputed)
{
	return text_is(stored, "row", text_at(recomputed, "row")) &&
	       text_is(stored, "counter", text_at(recomputed, "counter")) &&
	       number_at(stored, "n") == number_at(recomputed, "n");
}

static struct finding judge_marginals(const json_t *stored, const json_t *recomputed)
{
	const json_t *cells = value_at(recomputed, "cells");
	size_t quoted = 0, i;
	json_t *cell;

	if (!cells && !value_at(stored, "cells"))
		return finding_new(JUDGED_NOT_APPLICABLE, "this kind of receipt has no marginals");
	json_array_foreach(value_at(stored, "cells"), i, cell) {
		const json_t *due = json_array_get(cells, i);

		if (!value_at(cell, "marginal"))
			continue;
		if (!due || !same_cell(cell, due))
			return finding_new(JUDGED_NOT_CHECKABLE,
					   "derived.cells[%zu]: is not the cell that raw has there",
					   i);
		if (!text_is(due, "verdict", "LINEAR"))
			return finding_new(
				JUDGED_VIOLATED,
				"derived.cells[%zu].marginal: is quoted for %s of %s, which is %s",
				i, text_at(due, "counter"), text_at(due, "row"),
				text_at(due, "verdict"));
		quoted++;
	}
	return finding_new(JUDGED_HOLDS,
			   "%zu of %zu cells quote a marginal, each with slopes that agree", quoted,
			   json_array_size(cells));
}

static struct finding judge_separation(const struct ledger *ledger)
{
	FAULTS(faults);

	if (!ledger->campaign)
		return finding_new(JUDGED_NOT_APPLICABLE, "the receipt belongs to no campaign");
	check_membership(ledger, &faults);
	if (faults.count)
		return from_faults(JUDGED_VIOLATED, &faults);
	return finding_new(JUDGED_NOT_CHECKABLE,
			   "every row belongs to the one campaign \"%s\"; what is written about it "
			   "elsewhere cannot be seen from here",
			   text_at(ledger->campaign, "name"));
}

/* Looks for a figure given to a kernel column that nobody measured. */
static void check_unmeasured(const struct ledger *ledger, const json_t *stored,
			     const json_t *recomputed, struct faults *faults)
{
	json_t *due;
	size_t i;

	json_array_foreach(value_at(recomputed, "cells"), i, due) {
		const json_t *cell = json_array_get(value_at(stored, "cells"), i);

		if (value_at(cell, "points") && !value_at(due, "points") && same_cell(cell, due) &&
		    text_is(ledger_column(ledger, text_at(due, "counter"))->json, "domain",
			    "kernel"))
			fault(faults,
			      "derived.cells[%zu].points: gives figures for %s, which was not "
			      "measured",
			      i, text_at(due, "counter"));
	}
}

static struct finding judge_domains(const struct ledger *ledger, const json_t *stored,
				    const struct audit *audit)
{
	size_t kernel = 0, absent = 0;
	FAULTS(faults);

	if (!ledger->run_count)
		return finding_new(JUDGED_NOT_APPLICABLE, "the receipt has no cost columns");
	check_domains(ledger, &faults);
	check_unmeasured(ledger, stored, audit->recomputed, &faults);
	if (faults.count)
		return from_faults(JUDGED_VIOLATED, &faults);
	if (audit->figures.count)
		return finding_new(
			JUDGED_NOT_CHECKABLE,
			"derived: does not follow from raw, so a cost may have been subtracted");
	LEDGER_COLUMNS(column, ledger) {
		if (text_is(column->json, "domain", "kernel")) {
			kernel++;
			absent += value_at(column->json, "why") != NULL;
		}
	}
	return finding_new(
		JUDGED_HOLDS,
		"counters are labelled user-domain; %zu kernel columns stand beside them, "
		"unsubtracted, and %zu absent ones are null",
		kernel - absent, absent);
}

int audit_receipt(const json_t *receipt, struct audit *audit)
{
	const json_t *stored = json_object_get(receipt, "derived");
	g_autoptr(Ledger) ledger = NULL;

	KCOST_TRY(ledger_open(json_object_get(receipt, "raw"), &ledger));
	*audit = (struct audit){ .recomputed = derive(ledger) };
	check_same("derived", stored, audit->recomputed, &audit->figures);
	check_consistency(ledger, &audit->readings);
	check_witnesses(ledger, &audit->readings);
	audit->falsifiers[0] = judge_suite(ledger);
	audit->falsifiers[1] = judge_subject(ledger, audit->recomputed);
	audit->falsifiers[2] = judge_marginals(stored, audit->recomputed);
	audit->falsifiers[3] = judge_separation(ledger);
	audit->falsifiers[4] = judge_domains(ledger, stored, audit);
	audit->falsifiers[5] = control_judge(ledger->raw, stored, audit->recomputed);
	return 0;
}

void audit_clear(struct audit *audit)
{
	json_decref(audit->recomputed);
	faults_clear(&audit->figures);
	faults_clear(&audit->readings);
	LEDGER_EACH(finding, audit->falsifiers, FALSIFIERS)
		g_free(finding->evidence);
	*audit = (struct audit){ 0 };
}

bool audit_is_sound(const struct audit *audit)
{
	return !audit->figures.count && !audit->readings.count;
}

bool audit_is_falsified(const struct audit *audit)
{
	for (int i = 0; i < FALSIFIERS; i++)
		if (audit->falsifiers[i].judgement == JUDGED_VIOLATED)
			return true;
	return false;
}
