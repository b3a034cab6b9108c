// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "base/files.h"
#include "base/shape.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "measure/campaign/cache.h"
#include "measure/campaign/census.h"
#include "measure/campaign/placeholders.h"
#include "measure/campaign/subject.h"
#include "measure/process.h"

#define CENSUS_FILE_MAX (4 << 20)

static const struct shape anything = { .type = SHAPE_ANY, .nullable = true };

static const struct shape battery_keys[] = {
	{ "checks", SHAPE_ARRAY, &anything, .min = 1 },
	{ "held", SHAPE_ANY },
	{ 0 },
};

static const struct shape battery_shape = { NULL, SHAPE_OBJECT, battery_keys, .open = true };

static const struct shape result_keys[] = {
	{ "batteries", SHAPE_MAP, &battery_shape, .min = 1 },
	{ 0 },
};

static const struct shape result_shape = { NULL, SHAPE_OBJECT, result_keys, .open = true };

static int take_census(const struct campaign *campaign, int timeout_ms, json_t **result)
{
	const json_t *census = value_at(campaign->file, "subject.census");
	json_auto_t *key = json_pack("{so}", "census", text_json(campaign->subject_directory));
	SLOT_AUTO struct slot slot = { 0 };

	KCOST_TRY(slot_take(key, &slot));
	KCOST_TRY(slot_clear(&slot));

	const struct placeholders values = { slot.out, slot.shared };
	g_auto(GStrv) argv = expand_command(value_at(census, "command"), &values);
	g_autofree char *name = expand_text(text_at(census, "result"), &values);
	g_autofree char *path = path_from(campaign->subject_directory, name);
	const struct process_spec spec = {
		.argv = argv,
		.directory = campaign->subject_directory,
		.as_invoker = true,
	};
	int status = process_run(&spec, timeout_ms, NULL);

	if (status == KCOST_INTERRUPTED)
		return status;
	if (status < 0 || document_load(path, CENSUS_FILE_MAX, result) < 0 ||
	    shape_check(*result, &result_shape, path) < 0)
		return KCOST_FINDING;
	return 0;
}

static int count_battery(const char *name, const json_t *battery, json_t *counts)
{
	const json_t *checks = value_at(battery, "checks"), *held = value_at(battery, "held");
	const json_t *check;
	size_t total = json_array_size(checks), i;

	/* A battery's own total is not believed against one of its checks. */
	json_array_foreach(checks, i, check)
		if (json_is_false(value_at(check, "held")))
			return kcost_fail(KCOST_FINDING,
					  "a witness did not hold: batteries.%s.checks[%zu] (%s)",
					  name, i, text_at(check, "name") ?: "unnamed");
	if (!json_is_true(held) && json_number_value(held) != (double)total) {
		KCOST_AUTO_FREE char *text = json_dumps(held, JSON_ENCODE_ANY);

		return kcost_fail(KCOST_FINDING,
				  "a witness did not hold: battery %s has %zu checks, and \"held\" "
				  "is %.40s",
				  name, total, text);
	}
	json_object_set_new(
		counts, name,
		json_pack("{sI sI}", "checks", (json_int_t)total, "held", (json_int_t)total));
	return 0;
}

static int count_witnesses(const struct campaign *campaign, int timeout_ms, json_t *census)
{
	json_auto_t *result = NULL;
	const char *name;
	json_t *battery;

	KCOST_TRY(take_census(campaign, timeout_ms, &result));
	json_object_foreach(value_at(result, "batteries"), name, battery)
		KCOST_TRY(count_battery(name, battery, object_under(census, "batteries")));
	return 0;
}

int census_run(const struct campaign *campaign, const struct campaign_options *options, json_t *raw)
{
	json_auto_t *census = json_pack("{sI}", "begin_ns", (json_int_t)kcost_raw_now_ns());

	KCOST_TRY(subject_inspect(campaign, options, census));

	int status = count_witnesses(campaign, LONG_JOB_TIMEOUTS * options->timeout_ms, census);

	if (status == KCOST_FINDING)
		return kcost_fail(status, "the census of %s failed: %s",
				  text_at(campaign->file, "subject.name"), kcost_error());
	KCOST_TRY(status);
	KCOST_TRY(subject_inspect(campaign, options, census));
	json_object_set_new(census, "end_ns", json_integer(kcost_raw_now_ns()));
	json_object_set_new(census, "exit", json_integer(0));
	json_object_set(raw, "census", census);
	return 0;
}
