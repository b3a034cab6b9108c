// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Whether the measured CPUs kept their speed, and ran nothing else, from sentinel to sentinel. */
#include <math.h>

#include "base/document.h"
#include "receipt/derive.h"
#include "receipt/faults.h"
#include "receipt/profile.h"
#include "receipt/statistics.h"

/* /proc/stat rounds idle and iowait down to 10 ms each. */
#define IDLE_ROUNDING_NS 20e6

/* The largest of some figures, and the CPU or repeat that it came from. One NaN makes it NaN. */
struct worst {
	double value;
	json_int_t place;
};

static void keep_worst(struct worst *worst, double value, json_int_t place)
{
	if (isnan(value) || value > worst->value)
		*worst = (struct worst){ value, place };
}

static size_t cpu_count(const json_t *sentinels)
{
	return json_array_size(value_at(json_array_get(sentinels, 0), "cpus"));
}

static double reading(const json_t *sentinels, size_t sentinel, size_t cpu, const char *key)
{
	return number_at(json_array_get(value_at(json_array_get(sentinels, sentinel), "cpus"), cpu),
			 key);
}

/* How much longer a CPU's slowest loop took than its fastest. */
static struct worst drift_of(const json_t *sentinels)
{
	struct worst drift = { 0 };

	for (size_t cpu = 0; cpu < cpu_count(sentinels); cpu++) {
		struct worst slowest = { 0 };
		double fastest = INFINITY;

		for (size_t i = 0; i < json_array_size(sentinels); i++) {
			keep_worst(&slowest, reading(sentinels, i, cpu, "loop_ns"), 0);
			fastest = fmin(fastest, reading(sentinels, i, cpu, "loop_ns"));
		}
		keep_worst(&drift, (slowest.value - fastest) / fastest,
			   (json_int_t)reading(sentinels, 0, cpu, "cpu"));
	}
	return drift;
}

/* The share of one CPU, during a repeat, that was neither idle nor the campaign's own. */
static double competing_in(const json_t *sentinels, size_t repeat)
{
	const json_t *before = json_array_get(sentinels, repeat);
	const json_t *after = json_array_get(sentinels, repeat + 1);
	double length = number_at(after, "at_ns") - number_at(before, "at_ns");
	double others = number_at(before, "own_ns") - number_at(after, "own_ns");

	for (size_t cpu = 0; cpu < cpu_count(sentinels); cpu++)
		others += length - IDLE_ROUNDING_NS -
			  (reading(sentinels, repeat + 1, cpu, "idle_ns") -
			   reading(sentinels, repeat, cpu, "idle_ns"));
	return others / fmax(length, 1);
}

static struct worst competing_of(const json_t *sentinels)
{
	struct worst competing = { 0 };

	for (size_t repeat = 0; repeat + 1 < json_array_size(sentinels); repeat++)
		keep_worst(&competing, competing_in(sentinels, repeat), repeat);
	return competing;
}

static struct worst throttles_of(const json_t *sentinels)
{
	struct worst throttles = { 0 };

	for (size_t cpu = 0; cpu < cpu_count(sentinels); cpu++)
		keep_worst(&throttles,
			   reading(sentinels, json_array_size(sentinels) - 1, cpu, "throttles") -
				   reading(sentinels, 0, cpu, "throttles"),
			   (json_int_t)reading(sentinels, 0, cpu, "cpu"));
	return throttles;
}

/* In percent: the profile's, or the method's where the profile gives none. */
static double limit_of(const json_t *raw, const char *key)
{
	json_auto_t *floor = profile_floor(integer_at(raw, "tool.method"));

	return json_number_value(json_object_get(value_at(raw, "profile.file.sentinels"), key)
					 ?: json_object_get(value_at(floor, "sentinels"), key));
}

static void judge(const json_t *raw, const json_t *sentinels, json_t *derived, json_t *reasons)
{
	struct worst drift = drift_of(sentinels), competing = competing_of(sentinels);
	struct worst throttles = throttles_of(sentinels);
	double drift_limit = limit_of(raw, "drift_percent");
	double competing_limit = limit_of(raw, "competing_percent");

	/* Only Intel counts throttling. Elsewhere it shows as drift, so no count is no fault. */
	if (isnan(drift.value) || isnan(competing.value))
		REASON(reasons, "A sentinel could not be read.");
	if (drift.value > drift_limit / 100)
		REASON(reasons,
		       "The sentinel loop drifted by %.1f%% on CPU %lld; the limit is %g%%.",
		       100 * drift.value, drift.place, drift_limit);
	if (competing.value > competing_limit / 100)
		REASON(reasons,
		       "The sentinels saw other work take %.1f%% of a measured CPU in repeat %lld; "
		       "the limit is %g%%.",
		       100 * competing.value, competing.place, competing_limit);
	if (throttles.value > 0)
		REASON(reasons, "The sentinels saw thermal throttling on CPU %lld.",
		       throttles.place);
	json_object_set_new(derived, "sentinels",
			    json_pack("{so so so}", "drift", real_or_null(drift.value), "competing",
				      real_or_null(competing.value), "throttles",
				      real_or_null(throttles.value)));
}

static size_t sentinels_due(const struct ledger *ledger)
{
	json_int_t repeats = 0;

	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		repeats = MAX(repeats, run->repeat + 1);
	return repeats + 1;
}

void sentinels_derive(const struct ledger *ledger, json_t *derived, json_t *reasons)
{
	const json_t *sentinels = value_at(ledger->raw, "sentinels");
	size_t count = json_array_size(sentinels), due = sentinels_due(ledger);

	if (count < due && !value_at(ledger->raw, "interrupted"))
		REASON(reasons, "Only %zu of the %zu sentinels were run.", count, due);
	if (count > 1)
		judge(ledger->raw, sentinels, derived, reasons);
}

static bool follows(const json_t *sentinels, size_t i)
{
	const json_t *before = json_array_get(sentinels, i - 1),
		     *own = json_array_get(sentinels, i);

	if (json_array_size(value_at(own, "cpus")) != cpu_count(sentinels))
		return false;
	for (size_t cpu = 0; cpu < cpu_count(sentinels); cpu++)
		if (reading(sentinels, i, cpu, "cpu") != reading(sentinels, 0, cpu, "cpu"))
			return false;
	return integer_at(own, "at_ns") > integer_at(before, "at_ns") &&
	       integer_at(own, "own_ns") >= integer_at(before, "own_ns");
}

static bool lies_between(const json_t *sentinels, const struct ledger_run *run)
{
	return !(number_at(json_array_get(sentinels, run->repeat), "at_ns") >
			 number_at(run->json, "begin_ns") ||
		 number_at(json_array_get(sentinels, run->repeat + 1), "at_ns") <
			 number_at(run->json, "end_ns"));
}

void check_sentinels(const struct ledger *ledger, struct faults *faults)
{
	const json_t *sentinels = value_at(ledger->raw, "sentinels");

	if (!json_array_size(sentinels))
		return;
	if (!profile_covers_rows(ledger, value_at(json_array_get(sentinels, 0), "cpus")))
		fault(faults, "raw.sentinels[0].cpus: lacks a CPU that a row was timed on");
	for (size_t i = 1; i < json_array_size(sentinels); i++)
		if (!follows(sentinels, i))
			fault(faults,
			      "raw.sentinels[%zu]: has other CPUs or earlier times than the last",
			      i);
	LEDGER_EACH(run, ledger->runs, ledger->run_count)
		if (!lies_between(sentinels, run))
			fault(faults, "raw.runs[%zu]: is not between the sentinels of its repeat",
			      run->index);
}
