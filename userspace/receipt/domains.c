// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>

#include "base/document.h"
#include "receipt/faults.h"

/* The method's own labels: the library's table may grow, but old receipts must still verify. */
static const char *const user_columns[] = { "instructions", "cycles",	"branches", "cond_branches",
					    "l1d_access",   "l1d_miss", "l1i_miss", NULL };
static const char *const time_columns[] = { "wall_ns", "cpu_ns", NULL };
static const char *const kernel_columns[] = { "sys_ns",
					      "syscalls",
					      "faults",
					      "switches_voluntary",
					      "switches_involuntary",
					      "irqs",
					      "irqs_user",
					      "irq_ns",
					      "softirq_ns",
					      "faults_user",
					      "migrations",
					      "user_returns",
					      "kernel_instructions",
					      "kernel_cycles",
					      "rusage_sys_ns",
					      "rusage_switches",
					      NULL };
/* What a campaign prints beside its counters, if only to say why they are absent. */
static const char *const beside_columns[] = { "sys_ns", "switches_voluntary",
					      "switches_involuntary", NULL };

static void check_labels(const struct ledger *ledger, const char *const *names, const char *domain,
			 struct faults *faults)
{
	for (; *names; names++) {
		const struct ledger_column *column = ledger_column(ledger, *names);

		if (column && !text_is(column->json, "domain", domain))
			fault(faults, "raw.columns.%s.domain: is %s, where the method has %s",
			      *names, text_at(column->json, "domain"), domain);
	}
}

static void check_absent(const struct ledger *ledger, const struct ledger_column *column,
			 struct faults *faults)
{
	LEDGER_EACH(run, ledger->runs, ledger->run_count) {
		if (isnan(run_reading(run, column->name)))
			continue;
		fault(faults, "raw.runs[%zu].readings.%s: reads %.0f, though the column is absent",
		      run->index, column->name, run_reading(run, column->name));
		return;
	}
}

void check_domains(const struct ledger *ledger, struct faults *faults)
{
	check_labels(ledger, user_columns, "user", faults);
	check_labels(ledger, time_columns, "both", faults);
	check_labels(ledger, kernel_columns, "kernel", faults);
	LEDGER_COLUMNS(column, ledger)
		if (value_at(column->json, "why"))
			check_absent(ledger, column, faults);
	for (const char *const *name = beside_columns; *name && ledger->campaign; name++)
		if (ledger->run_count && !ledger_column(ledger, *name))
			fault(faults, "raw.columns: %s is left out, with no reason", *name);
}
