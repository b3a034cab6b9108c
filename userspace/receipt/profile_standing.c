// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* What raw.profile means for a campaign's standing. */
#include <sched.h>

#include "base/document.h"
#include "receipt/derive.h"
#include "receipt/faults.h"
#include "receipt/profile.h"

static bool covers_row(const cpu_set_t *covered, const struct ledger_row *row)
{
	const json_t *cpu, *cpus = value_at(row->json, "cpus");
	size_t i;

	json_array_foreach(cpus, i, cpu)
		if (!json_is_integer(cpu) || !CPU_ISSET(json_integer_value(cpu), covered))
			return false;
	return json_array_size(cpus) > 0;
}

bool profile_covers_rows(const struct ledger *ledger, const json_t *cpus)
{
	cpu_set_t covered = { 0 };
	const json_t *cpu;
	size_t i;

	json_array_foreach(cpus, i, cpu)
		CPU_SET(integer_at(cpu, "cpu"), &covered);
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		if (row->runs->len && !covers_row(&covered, row))
			return false;
	return true;
}

static char *unmet_at(const json_t *profile, const char *moment)
{
	json_auto_t *findings = profile_judge(value_at(profile, "file"), value_at(profile, moment));

	return profile_unmet(findings);
}

static void require_holding(const struct ledger *ledger, const json_t *profile, json_t *reasons)
{
	g_autofree char *at_start = unmet_at(profile, "start");
	g_autofree char *at_end = value_at(profile, "end") ? unmet_at(profile, "end") : NULL;

	if (at_start)
		REASON(reasons, "The host does not meet its profile: %s.", at_start);
	else if (at_end)
		REASON(reasons, "The host profile stopped holding: %s.", at_end);
	else if (!value_at(profile, "end") && !value_at(ledger->raw, "interrupted"))
		REASON(reasons, "The host profile was not checked at the end.");
}

void profile_derive(const struct ledger *ledger, json_t *reasons)
{
	const json_t *profile = value_at(ledger->raw, "profile");

	if (!profile) {
		REASON(reasons, "No host profile was checked.");
		return;
	}

	g_autofree char *lax =
		profile_laxities(value_at(profile, "file"), integer_at(ledger->raw, "tool.method"));

	if (lax)
		REASON(reasons, "The host profile is less strict than the shipped one: %s.", lax);
	require_holding(ledger, profile, reasons);
}

static void check_facts(const struct ledger *ledger, const char *path, struct faults *faults)
{
	const json_t *facts = value_at(ledger->raw, path);

	if (!facts)
		return;
	if (!profile_covers_rows(ledger, value_at(facts, "cpus")))
		fault(faults, "raw.%s.cpus: lacks a CPU that a row was timed on", path);
	if (json_is_false(value_at(facts, "hypervisor")) && text_at(ledger->raw, "host.hypervisor"))
		fault(faults, "raw.%s.hypervisor: says none, but raw.host names one", path);
}

void check_profile(const struct ledger *ledger, struct faults *faults)
{
	const json_t *profile = value_at(ledger->raw, "profile");

	if (!profile)
		return;
	check_facts(ledger, "profile.start", faults);
	check_facts(ledger, "profile.end", faults);
	if (!value_at(profile, "file.document") != !value_at(profile, "document_sha256"))
		fault(faults, "raw.profile.document_sha256: a document and its hash go together");
	if (!ledger->run_count)
		return;
	if (number_at(profile, "start.at_ns") > number_at(ledger->runs[0].json, "begin_ns"))
		fault(faults, "raw.profile.start.at_ns: is after the first run began");
	if (number_at(profile, "end.at_ns") <
	    number_at(ledger->runs[ledger->run_count - 1].json, "end_ns"))
		fault(faults, "raw.profile.end.at_ns: is before the last run ended");
}
