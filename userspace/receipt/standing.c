// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "receipt/derive.h"
#include "receipt/emulation.h"
#include "receipt/faults.h"
#include "receipt/linearity.h"
#include "receipt/profile.h"

enum {
	LEAST_TRANSITIONS = 200000
};

typedef void check_function(const struct ledger *ledger, struct faults *faults);

static const char *const hardware_columns[] = {
	"instructions", "cycles", "branches", "l1d_access", "l1d_miss", "l1i_miss", NULL
};
static const char *const kernel_columns[] = { "sys_ns", "switches_voluntary",
					      "switches_involuntary", NULL };

/* One sentence for a check: its first fault, without the path. */
static void require(const struct ledger *ledger, check_function *check, json_t *reasons)
{
	FAULTS(faults);

	check(ledger, &faults);
	if (!faults.count)
		return;

	const char *text = strstr(json_string_value(json_array_get(faults.first, 0)), ": ") + 2;

	if (faults.count == 1)
		REASON(reasons, "A gate is not met: %s.", text);
	else
		REASON(reasons, "A gate is not met: %s (and %zu more).", text, faults.count - 1);
}

static void require_sound_readings(const struct ledger *ledger, json_t *reasons)
{
	FAULTS(faults);
	FAULTS(disagreements);
	bool lost = false;

	check_consistency(ledger, &faults);
	check_membership(ledger, &faults);
	check_domains(ledger, &faults);
	check_witnesses(ledger, &disagreements);
	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		lost = lost || integer_at(run->json, "lost");
	if (faults.count)
		REASON(reasons, "The raw data is inconsistent; kcost verify says where.");
	if (disagreements.count)
		REASON(reasons, "Two sources of one column disagree.");
	if (lost)
		REASON(reasons, "The probes lost events, so the kernel columns are lower bounds.");
}

static bool was_run(const struct ledger *ledger, const struct ledger_cell *cell)
{
	return cell && cell->runs->len && !row_is_out(cell->row->json) &&
	       cell->units == integer_at(ledger->campaign, "transitions");
}

static void require_declared_cells(const struct ledger *ledger, json_t *reasons)
{
	const json_t *sizes = value_at(ledger->campaign, "n");
	const json_t *rows = value_at(ledger->campaign, "rows");
	g_autofree char *first = NULL;
	size_t missing = 0, i, j;
	json_t *row, *n;

	json_array_foreach(rows, i, row) {
		json_array_foreach(sizes, j, n) {
			const char *name = text_at(row, "name");

			if (!was_run(ledger, ledger_cell(ledger, name, json_integer_value(n))) &&
			    !missing++)
				first = g_strdup_printf("%s at n = %lld", name,
							json_integer_value(n));
		}
	}
	if (missing)
		REASON(reasons,
		       "%zu of the campaign's %zu cells did not run as declared, such as %s.",
		       missing, json_array_size(rows) * json_array_size(sizes), first);
}

static void require_schedule(const struct ledger *ledger, json_t *reasons)
{
	json_int_t least = MAX(LEAST_REPEATS, integer_at(ledger->campaign, "repeats"));
	json_t *pass;
	size_t i;

	if (value_at(ledger->raw, "interrupted"))
		REASON(reasons, "The campaign was cut short.");
	require_declared_cells(ledger, reasons);
	if (integer_at(ledger->campaign, "transitions") < LEAST_TRANSITIONS)
		REASON(reasons, "A run at K has fewer than %d transitions.", LEAST_TRANSITIONS);
	json_array_foreach(value_at(ledger->raw, "schedule.passes"), i, pass) {
		if (!true_at(pass, "simulated") && integer_at(pass, "repeats") < least) {
			REASON(reasons, "It has fewer than %lld repeats.", least);
			break;
		}
	}
}

static bool is_complete(const struct ledger *ledger, const struct ledger_column *column)
{
	if (!column || value_at(column->json, "why") || !ledger_pass(ledger, column->pass))
		return false;
	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		if (run->pass == column->pass && isnan(run_value(run, column)))
			return false;
	return true;
}

static void require_columns(const struct ledger *ledger, const char *const *names, const char *what,
			    json_t *reasons)
{
	g_autoptr(GString) lacking = g_string_new(NULL);

	for (; *names; names++)
		if (!is_complete(ledger, ledger_column(ledger, *names)))
			g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", *names);
	if (lacking->len)
		REASON(reasons, "%s are missing: %s.", what, lacking->str);
}

static void require_toolchains(const struct ledger *ledger, json_t *reasons)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		if (row->declared && row->runs->len && !toolchain_is_expected(row))
			REASON(reasons,
			       "The toolchain of %s is not the one that the campaign expects.",
			       row->name);
}

static void judge_campaign(const struct ledger *ledger, json_t *derived, json_t *reasons)
{
	require(ledger, check_gates, reasons);
	require(ledger, check_rules, reasons);
	require(ledger, check_subject, reasons);
	require_toolchains(ledger, reasons);
	require_schedule(ledger, reasons);
	if (text_is(ledger->raw, "counters", "measured"))
		require_columns(ledger, hardware_columns, "Hardware counters", reasons);
	require_columns(ledger, kernel_columns, "Kernel columns", reasons);
	require_sound_readings(ledger, reasons);
	profile_derive(ledger, reasons);
	sentinels_derive(ledger, derived, reasons);
}

void derive_standing(const struct ledger *ledger, json_t *derived)
{
	json_t *reasons = json_object_get(derived, "reasons");

	if (ledger->campaign)
		judge_campaign(ledger, derived, reasons);
	else
		REASON(reasons, "Only a campaign can be admitted.");
	if (text_is(ledger->raw, "counters", "simulated"))
		REASON(reasons, "The counters are simulated.");
	if (is_emulated(ledger->raw))
		REASON(reasons, "The CPU is emulated.");
	if (!json_array_size(reasons))
		json_object_set_new(derived, "standing", json_string("ADMITTED"));
}
