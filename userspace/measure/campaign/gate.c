// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "lib/error.h"
#include "measure/campaign/build.h"
#include "measure/campaign/census.h"
#include "measure/campaign/gate.h"
#include "measure/campaign/image.h"
#include "measure/campaign/suite.h"
#include "measure/cpus.h"

struct gating {
	struct campaign *campaign;
	const struct campaign_options *options;
	json_t *raw;
};

/* Takes each row that is still live through one stage. */
static int each_row(const struct gating *gating, int (*stage)(const struct gating *, struct row *))
{
	for (size_t i = 0; i < gating->campaign->rows->len; i++) {
		struct row *row = gating->campaign->rows->pdata[i];
		int status = row_is_live(row) ? stage(gating, row) : 0;

		if (status == KCOST_SUBJECT_FAILED)
			row_fail(row);
		else
			KCOST_TRY(status);
	}
	return 0;
}

static size_t count_live(const struct campaign *campaign, bool images_only)
{
	size_t count = 0;

	for (size_t i = 0; i < campaign->rows->len; i++) {
		const struct row *row = campaign->rows->pdata[i];

		count += row_is_live(row) && (row->abi || !images_only);
	}
	return count;
}

static int declare_row(const struct gating *gating, struct row *row)
{
	const json_t *cpu;
	size_t i;

	json_array_foreach(value_at(row->spec, "cpus"), i, cpu)
		CPU_SET(json_integer_value(cpu), &row->cpus);
	if (!CPU_COUNT(&row->cpus))
		CPU_SET(gating->options->cpu < 0 ? cpus_default() : gating->options->cpu,
			&row->cpus);
	row->record = json_pack("{ss so}", "name", row->name, "cpus", cpus_json(&row->cpus));
	json_array_append(array_under(gating->raw, "rows"), row->record);
	if (cpus_check(&row->cpus) < 0)
		return kcost_fail(KCOST_BAD_INPUT, "row %s: %s", row->name, kcost_error());
	return 0;
}

static int find_toolchain(const struct gating *gating, struct row *row)
{
	return build_find_toolchain(row, gating->options);
}

static int build(const struct gating *gating, struct row *row)
{
	KCOST_TRY(
		build_row(gating->campaign, row, value_at(gating->raw, "census"), gating->options));
	return images_describe(row);
}

static int run_suite(const struct gating *gating, const struct build *build)
{
	return suite_run(gating->campaign, build, gating->options->timeout_ms,
			 array_under(gating->raw, "gates"));
}

static int pass_suite(const struct gating *gating, struct row *row)
{
	KCOST_TRY(images_recheck(row));
	for (size_t i = 0; i < (row->per_n ? row->builds->len : 1); i++) {
		const struct build *build = row->builds->pdata[i];
		int status = run_suite(gating, build);

		if (status == KCOST_FINDING || status == KCOST_SUBJECT_FAILED) {
			g_autofree char *at = g_strdup_printf(" at n = %lld", build->n);

			return kcost_fail(KCOST_SUBJECT_FAILED, "it failed the gate%s: %s",
					  row->per_n ? at : "", kcost_error());
		}
		KCOST_TRY(status);
	}
	return 0;
}

static int catch_mutants(const struct gating *gating, struct row *row)
{
	for (size_t i = 0; i < row->mutants->len; i++) {
		const struct build *mutant = row->mutants->pdata[i];
		int status = run_suite(gating, mutant);

		if (status == 0)
			return kcost_fail(KCOST_FINDING,
					  "mutant %s of row %s survived the suite (F-KC-1); add a "
					  "vector that tells it from the real step",
					  mutant->mutant, row->name);
		if (status == KCOST_SUBJECT_FAILED)
			return kcost_fail(
				KCOST_FINDING,
				"mutant %s of row %s broke down, which is not being caught "
				"(F-KC-1): %s",
				mutant->mutant, row->name, kcost_error());
		if (status != KCOST_FINDING)
			return status;
	}
	return 0;
}

int campaign_gate(struct campaign *campaign, const struct campaign_options *options, json_t *raw)
{
	const struct gating gating = { campaign, options, raw };

	json_object_set_new(raw, "campaign",
			    json_pack("{sO ss ss}", "file", campaign->file, "sha256",
				      campaign->sha256, "vectors_sha256",
				      campaign->vectors_sha256));
	KCOST_TRY(each_row(&gating, declare_row));
	KCOST_TRY(each_row(&gating, find_toolchain));
	if (count_live(campaign, true))
		KCOST_TRY(census_run(campaign, options, raw));
	/* Every build comes before any gate, so that none can replace what has been gated. */
	KCOST_TRY(each_row(&gating, build));
	KCOST_TRY(each_row(&gating, pass_suite));
	KCOST_TRY(each_row(&gating, catch_mutants));
	return count_live(campaign, false) ? 0
					   : kcost_fail(KCOST_FINDING, "no row passed the gate");
}
