// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Inside the k-th entry the loop has seen k deliveries and k - 1 returns. So an excess of k - 1
 * puts the extra count on the return, and one of k on the entry.
 */
#include "base/document.h"
#include "base/text.h"
#include "receipt/control_parts.h"

enum excess {
	EXCESS_RETURN,
	EXCESS_ENTRY,
	EXCESS_NONE,
	EXCESS_OTHER,
	EXCESS_CLASSES
};

/* The samples of one counter, anchored by one fence. */
struct series {
	json_int_t samples; /* those with k >= 2, where the classes differ */
	json_int_t with[EXCESS_CLASSES];
	json_int_t first_with_none, first_with_one, first_with_other;
};

#define COUNTERS 2
#define FENCES 4
static const char *const counters[COUNTERS] = { "instructions", "branches" };
static const char *const fences[FENCES] = { "lfence", "cpuid", "isb", "dsb-isb" };

struct evidence {
	struct series series[COUNTERS][FENCES];
	struct series all;
};

static bool is_clean(const json_t *run)
{
	return !json_object_get(run, "dropped") && number_at(run, "faults") == 0 &&
	       !integer_at(run, "smis") && !integer_at(run, "nmis");
}

static void add_sample(struct series *series, json_int_t k, json_int_t excess)
{
	if (k == 1) {
		series->first_with_none += excess == 0;
		series->first_with_one += excess == 1;
		series->first_with_other += excess != 0 && excess != 1;
		return;
	}
	series->samples++;
	series->with[excess == k - 1 ? EXCESS_RETURN
		     : excess == k   ? EXCESS_ENTRY
		     : excess == 0   ? EXCESS_NONE
				     : EXCESS_OTHER]++;
}

/*
 * A sample that shows no progress may be a new entry or a handler nested in the last one. From
 * there on k is unknown, so the run ends for us.
 */
static void add_run(struct series *series, const json_t *run)
{
	json_int_t before = -1;
	const json_t *sample;
	size_t i;

	json_array_foreach(json_object_get(run, "samples"), i, sample) {
		json_int_t known = integer_at(sample, "known");

		if (known <= before)
			return;
		before = known;
		/* A counter below its anchor has no reading, and agrees with nothing. */
		add_sample(series, i + 1,
			   json_is_integer(json_object_get(sample, "counted"))
				   ? integer_at(sample, "counted") - known
				   : -1);
	}
}

static void gather(const json_t *runs, struct evidence *evidence)
{
	const json_t *run;
	size_t i;

	json_array_foreach(runs, i, run) {
		if (!is_clean(run))
			continue;
		add_run(&evidence->all, run);
		for (int c = 0; c < COUNTERS; c++)
			for (int f = 0; f < FENCES; f++)
				if (text_is(run, "counter", counters[c]) &&
				    text_is(run, "fence", fences[f]))
					add_run(&evidence->series[c][f], run);
	}
}

static json_t *evidence_json(const struct evidence *evidence)
{
	json_t *list = json_array();

	for (int c = 0; c < COUNTERS; c++) {
		for (int f = 0; f < FENCES; f++) {
			const struct series *series = &evidence->series[c][f];

			if (!series->samples)
				continue;
			json_array_append_new(list, json_pack("{ss ss sI sI sI sI sI}", "counter",
							      counters[c], "fence", fences[f],
							      "samples", series->samples, "return",
							      series->with[EXCESS_RETURN], "entry",
							      series->with[EXCESS_ENTRY], "none",
							      series->with[EXCESS_NONE], "other",
							      series->with[EXCESS_OTHER]));
		}
	}
	return list;
}

static bool has_two_full_fences(const struct evidence *evidence)
{
	int full = 0;

	for (int f = 0; f < FENCES; f++)
		full += evidence->series[0][f].samples >= CONTROL_MIN_SIDE_SAMPLES &&
			evidence->series[1][f].samples >= CONTROL_MIN_SIDE_SAMPLES;
	return full >= 2;
}

static const char *agreed_side(const struct series *all)
{
	if (all->first_with_other)
		return NULL;
	if (all->with[EXCESS_RETURN] == all->samples && !all->first_with_one)
		return "RETURN";
	if (all->with[EXCESS_ENTRY] == all->samples && !all->first_with_none)
		return "ENTRY";
	return NULL;
}

/* Why no side may be named, or NULL. */
static json_t *obstacle(const json_t *control, const json_t *analysis,
			const struct evidence *evidence)
{
	const json_t *hypervisor = json_object_get(control, "hypervisor");

	if (!text_is(analysis, "verdict", "ONE_PER_INTERRUPT"))
		return json_string("A side is named only after ONE_PER_INTERRUPT.");
	if (text_is(control, "origin", "imported"))
		return json_string(
			"Imported totals cannot tell an interrupt's entry from its return.");
	if (text_at(control, "side.why"))
		return text_jsonf("The side arm did not run: %s.", text_at(control, "side.why"));
	if (!json_is_false(hypervisor))
		return text_jsonf("A hypervisor %s add entries that the probe cannot see.",
				  json_is_true(hypervisor) ? "is present, and can"
							   : "was not ruled out, and could");
	if (!has_two_full_fences(evidence))
		return text_jsonf(
			"A side needs %d undisturbed samples of both counters under each of "
			"two fences.",
			CONTROL_MIN_SIDE_SAMPLES);
	if (!agreed_side(&evidence->all))
		return json_string("The side arm's samples do not all agree on one side.");
	return NULL;
}

void control_side(const json_t *control, json_t *analysis)
{
	struct evidence evidence = { 0 };

	gather(value_at(control, "side.runs"), &evidence);

	json_t *why = obstacle(control, analysis, &evidence);
	const char *side = why ? "UNDETERMINED" : agreed_side(&evidence.all);

	if (!why)
		why = text_jsonf(
			"In all %lld samples, of two counters under two fences, the excess "
			"inside the k-th entry was %s.",
			evidence.all.samples, evidence.all.with[EXCESS_RETURN] ? "k - 1" : "k");
	json_object_update_new(analysis, json_pack("{ss so so}", "side", side, "side_why", why,
						   "side_samples", evidence_json(&evidence)));
}
