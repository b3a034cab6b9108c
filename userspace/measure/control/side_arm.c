// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <linux/perf_event.h>

#include "base/document.h"
#include "base/shape.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/control/arms.h"
#include "measure/control/side_probe.h"

/* About 200 samples for each counter and fence, in runs so short that one NMI costs few of them. */
#define RATE_HZ 5000
#define RUN_MS 4
#define RUNS 10

struct anchored_run {
	const struct anchored_loop *loop;
	const volatile struct perf_event_mmap_page *page;
	uint64_t turns;
	bool anchored;
	uint64_t anchor; /* on the scale of the event's count */
};

/* The protocol of perf_event_mmap_page, with the read of the register inside the loop's code. */
static void run_anchored(void *context)
{
	struct anchored_run *run = context;
	const volatile struct perf_event_mmap_page *page = run->page;
	uint32_t sequence = page->lock, index = page->index, unused_bits = 64 - page->pmc_width;
	int64_t offset = page->offset;

	if (!index || index - 1 > anchored_max_counter || !page->cap_user_rdpmc)
		return;

	struct anchor anchor = run->loop->run(run->turns, index - 1, &page->lock);

	run->anchor = offset + ((int64_t)(anchor.value << unused_bits) >> unused_bits);
	run->anchored = anchor.sequence == sequence;
}

static json_t *samples_of(const struct anchored_run *run, const struct kcost_side_log *log,
			  bool of_branches)
{
	json_t *samples = json_array();

	for (size_t i = 0; run->anchored && i < log->taken; i++) {
		const struct kcost_side_sample *sample = &log->samples[i];
		struct loop_progress progress =
			anchored_progress(run->loop, run->turns, sample->ip, sample->turns_left);
		json_int_t known = of_branches ? progress.branches : progress.instructions;
		uint64_t counted = sample->count - run->anchor;

		json_array_append_new(
			samples,
			json_pack("{sI so?}", "known", known, "counted",
				  counted <= LARGEST_INTEGER ? json_integer(counted) : NULL));
	}
	return samples;
}

struct series {
	const char *counter;
	struct kcost_group group;
	struct side_probe *probe;
};

static int run_once(const struct experiment *experiment, const struct series *series,
		    const struct anchored_loop *loop, json_t *runs)
{
	struct anchored_run run = { loop, series->group.pages[0],
				    RUN_MS * experiment->turns_per_ms };
	struct trial trial = {
		{ experiment->rig->injector.kinds[0], RATE_HZ }, &series->group, run_anchored, &run
	};
	json_auto_t *seen = NULL;
	struct kcost_counts counts;

	KCOST_TRY(side_probe_aim(series->probe, loop, series->group.fds[0]));
	KCOST_TRY(rig_run(experiment->rig, &trial, &counts, &seen));
	json_array_append_new(
		runs,
		json_pack("{ss ss so sO sO sO ss*}", "counter", series->counter, "fence",
			  loop->fence, "samples",
			  samples_of(&run, side_probe_log(series->probe),
				     !strcmp(series->counter, "branches")),
			  "faults", value_at(seen, "faults"), "smis", json_object_get(seen, "smis"),
			  "nmis", json_object_get(seen, "nmis"), "dropped",
			  run.anchored ? text_at(seen, "dropped")
				       : "the counter was not at hand for the anchor's read"));
	return 0;
}

static int run_series(const struct experiment *experiment, struct series *series, json_t *runs)
{
	json_auto_t *warm_up = json_array();
	struct kcost_counts ignored;

	if (!kcost_group_map(&series->group) || !kcost_group_peek(&series->group, &ignored))
		return kcost_fail(KCOST_UNAVAILABLE,
				  "user mode may not read the counters; set "
				  "/sys/bus/event_source/devices/cpu/rdpmc to 1, or on arm64 the "
				  "sysctl kernel.perf_user_access");
	for (int run = -1; run < RUNS; run++)
		for (int fence = 0; fence < ANCHORED_LOOPS; fence++)
			KCOST_TRY(run_once(experiment, series, &anchored_loops[fence],
					   run < 0 ? warm_up : runs));
	return 0;
}

static int run_counters(const struct experiment *experiment, json_t *runs)
{
	const struct counters *counters = &experiment->counters;
	g_autoptr(side_probe) probe = NULL;

	if (!counters->count)
		return kcost_fail(KCOST_UNAVAILABLE, "there is no instruction counter");
	if (experiment->options->count_kernel)
		return kcost_fail(KCOST_UNAVAILABLE, "it is for the user domain alone");
	if (experiment->options->no_probes)
		return kcost_fail(KCOST_UNAVAILABLE, "it needs a probe; leave out --no-probes");
	if (!experiment->rig->injector.kind_count)
		return kcost_fail(KCOST_UNAVAILABLE, "no interrupts can be injected");
	KCOST_TRY(side_probe_open(&probe));
	for (int i = 0; i < counters->count; i++) {
		struct series series = { .counter = counters->names[i], .probe = probe };

		if (i > 0 && strcmp(series.counter, "branches") != 0)
			continue;
		KCOST_TRY(kcost_group_open(&counters->events[i], 1, KCOST_THIS_THREAD,
					   &series.group));

		int status = run_series(experiment, &series, runs);

		kcost_group_close(&series.group);
		KCOST_TRY(status);
	}
	return 0;
}

int side_arm_run(const struct experiment *experiment)
{
	json_t *side = object_under(experiment->control, "side");
	int status = run_counters(experiment, array_under(side, "runs"));

	if (status < 0)
		json_object_set_new(side, "why", text_json(kcost_error()));
	return status == KCOST_UNAVAILABLE ? 0 : status;
}
