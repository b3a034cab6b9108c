// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "base/document.h"
#include "receipt/derive.h"
#include "receipt/faults.h"

enum {
	LEAST_COMMIT_DIGITS = 7
};

static bool is_timed_image(const struct ledger_row *row)
{
	return value_at(row->declared, "image") && row->runs->len;
}

bool times_an_image(const struct ledger *ledger)
{
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		if (is_timed_image(row))
			return true;
	return false;
}

static bool version_has(const struct ledger_row *row, const char *part)
{
	const char *version = text_at(row->json, "toolchain.version");

	return version && part && strstr(version, part);
}

bool toolchain_is_expected(const struct ledger_row *row)
{
	return version_has(row, text_at(row->declared, "toolchain.expected"));
}

static json_int_t census_total(const struct ledger *ledger, const char *key)
{
	json_int_t total = 0;
	const char *name;
	json_t *battery;

	json_object_foreach(value_at(ledger->raw, "census.batteries"), name, battery)
		total += integer_at(battery, key);
	return total;
}

static bool is_covered(const struct ledger *ledger, const struct ledger_cell *cell)
{
	g_autofree char *n = g_strdup_printf("%lld", cell->n);
	const char *name = text_at(value_at(cell->row->declared, "image.batteries"), n);

	return name && integer_at(json_object_get(value_at(ledger->raw, "census.batteries"), name),
				  "checks");
}

void derive_census(const struct ledger *ledger, json_t *derived)
{
	if (!value_at(ledger->raw, "census"))
		return;

	json_t *uncovered = json_array();

	LEDGER_EACH(cell, ledger->cells, ledger->cell_count)
		if (value_at(cell->row->declared, "image") && !is_covered(ledger, cell))
			json_array_append_new(uncovered, json_pack("{sssI}", "row", cell->row->name,
								   "n", cell->n));
	json_object_set_new(derived, "census",
			    json_pack("{sIsIso}", "witnesses", census_total(ledger, "checks"),
				      "held", census_total(ledger, "held"), "uncovered",
				      uncovered));
}

static void check_source(const json_t *census, const json_t *reviewed, struct faults *faults)
{
	const char *commit = text_at(reviewed, "commit"), *sources = text_at(reviewed, "sha256");
	const char *actual = text_at(census, "commit") ?: "unknown";

	if (!commit && !sources)
		fault(faults, "raw.campaign.file.subject: the campaign names no reviewed source");
	if (commit && (strlen(commit) < LEAST_COMMIT_DIGITS ||
		       g_ascii_strncasecmp(actual, commit, strlen(commit)) != 0))
		fault(faults, "raw.census.commit: the subject is at commit %s, not the reviewed %s",
		      actual, commit);
	if (commit && !json_is_false(value_at(census, "dirty")))
		fault(faults, "raw.census.dirty: the subject's checkout was not clean");
	if (sources && !text_is(census, "sources_sha256", sources))
		fault(faults,
		      "raw.census.sources_sha256: the subject's sources are not the reviewed ones");
}

static void check_census(const struct ledger *ledger, const json_t *reviewed, struct faults *faults)
{
	const json_t *census = value_at(ledger->raw, "census");
	const json_t *batteries = value_at(census, "batteries");
	g_autofree const char **names = sorted_keys(batteries);

	if (!census) {
		fault(faults, "raw.census: an image was timed without a census");
		return;
	}
	if (integer_at(census, "exit"))
		fault(faults, "raw.census.exit: the census failed with status %lld",
		      integer_at(census, "exit"));
	if (integer_at(census, "end_ns") > integer_at(ledger->runs[0].json, "begin_ns"))
		fault(faults,
		      "raw.census.end_ns: the census ended after the first timing run began");
	if (!census_total(ledger, "checks"))
		fault(faults, "raw.census.batteries: the census has no witnesses");
	for (const char **name = names; *name; name++) {
		const json_t *battery = json_object_get(batteries, *name);

		if (integer_at(battery, "held") != integer_at(battery, "checks"))
			fault(faults, "raw.census.batteries: %lld of the %lld witnesses of %s held",
			      integer_at(battery, "held"), integer_at(battery, "checks"), *name);
	}
	check_source(census, reviewed, faults);
}

static bool was_hashed(const struct ledger_cell *cell)
{
	json_t *build;
	size_t i;

	json_array_foreach(value_at(cell->row->json, "builds"), i, build)
		if (integer_at(build, "n") == cell->n)
			return true;
	return false;
}

static void check_image(const struct ledger *ledger, const struct ledger_row *row,
			const json_t *reviewed, struct faults *faults)
{
	const json_t *builds = value_at(row->json, "builds");
	json_t *build;
	size_t i;

	if (!has_text_set(value_at(reviewed, "features"),
			  value_at(row->declared, "image.features")))
		fault(faults, "raw.campaign.file.rows: the features of %s were not reviewed",
		      row->name);
	if (!version_has(row, text_at(reviewed, "toolchain")))
		fault(faults,
		      "raw.rows[%zu].toolchain.version: %s was not built by the reviewed toolchain",
		      row->index, row->name);
	for (i = 0; i < row->cells->len; i++) {
		const struct ledger_cell *cell = row->cells->pdata[i];

		if (cell->runs->len && !was_hashed(cell))
			fault(faults,
			      "raw.rows[%zu].builds: no image of %s was hashed for n = %lld",
			      row->index, row->name, cell->n);
	}
	json_array_foreach(builds, i, build) {
		const char *after = text_at(build, "sha256_after");

		if (after ? !text_is(build, "sha256", after)
			  : !value_at(ledger->raw, "interrupted"))
			fault(faults, "raw.rows[%zu].builds[%zu]: an image of %s %s", row->index, i,
			      row->name,
			      after ? "changed during the campaign" : "was not hashed again");
	}
}

void check_subject(const struct ledger *ledger, struct faults *faults)
{
	const json_t *reviewed = value_at(ledger->campaign, "subject.reviewed");

	if (!times_an_image(ledger))
		return;
	check_census(ledger, reviewed, faults);
	LEDGER_EACH(row, ledger->rows, ledger->row_count)
		if (is_timed_image(row))
			check_image(ledger, row, reviewed, faults);
}
