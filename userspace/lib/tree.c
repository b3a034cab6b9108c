// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Tree windows: a process with all its threads and children. */
#include <poll.h>
#include <string.h>

#include "lib/breakdown.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/family.h"
#include "lib/files.h"
#include "lib/raw.h"
#include "lib/readings.h"

/* The code that a child of kcost can touch before its exec: from its fork, or its release. */
#define HELD_CODE_BYTES (2 << 20)
#define EXEC_CODE_BYTES (512 << 10)
/* More than rusage can gain on perf_event before the exec and during the exit. */
#define UNSEEN_CPU_NS 20000000

/* Sums of the snapshots at either edge, so that their difference covers every window. */
struct breakdown_sums {
	struct kcost_breakdown begins, ends, snapshot;
};

/* cpu_ns from the scheduler's clocks. */
struct scheduler_time {
	struct kcost_family begin;
	uint64_t total_ns;
	bool ended_by_exit; /* rusage has the last edge */
	bool lost_track;
};

struct kcost_tree {
	struct kcost_taps taps;
	pid_t pid;
	int pidfd; /* the caller's */
	bool open, from_exec;
	struct kcost_sample begin, end;
	struct kcost_totals totals;
	struct breakdown_sums *breakdown;
	struct scheduler_time scheduler;
	uint64_t inherited_bytes;
};

static bool asks_scheduler(const struct kcost_tree *tree)
{
	return kcost_slot_from(&tree->taps.meter->slots[KCOST_COLUMN_CPU_NS], KCOST_FROM_SCHEDULER);
}

static uint64_t status_bytes(const char *process, const char *key)
{
	char status[4096];
	const char *kilobytes;

	kcost_read_text(status, sizeof(status), "/proc/%s/status", process);
	kilobytes = kcost_text_field(status, key);
	return kilobytes ? strtoull(kilobytes, NULL, 10) * 1024 : 0;
}

/*
 * At most this much of ru_maxrss is from before the exec: a copy of kcost's data and some of its
 * code, or more where the held process has loaded libraries to change its user.
 */
static uint64_t inherited_bytes(pid_t held)
{
	uint64_t copied = status_bytes("self", "RssAnon"), seen;
	char process[16];

	if (!copied)
		return UINT64_MAX;
	snprintf(process, sizeof(process), "%d", held);
	seen = status_bytes(process, "VmHWM") + EXEC_CODE_BYTES;
	return seen > copied + HELD_CODE_BYTES ? seen : copied + HELD_CODE_BYTES;
}

static int attach(struct kcost_meter *meter, int pass, struct kcost_tree *tree)
{
	KCOST_TRY(kcost_taps_open(meter, tree->pid, pass, &tree->taps));
	if (meter->slots[KCOST_COLUMN_PEAK_RSS].column.name)
		tree->inherited_bytes = inherited_bytes(tree->pid);
	if (meter->options.breakdown && tree->taps.watch &&
	    !(tree->breakdown = calloc(1, sizeof(*tree->breakdown))))
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	return 0;
}

int kcost_tree_attach(struct kcost_meter *meter, pid_t pid, int pidfd, int pass,
		      struct kcost_tree **tree)
{
	struct kcost_tree *draft = calloc(1, sizeof(*draft));
	int status;

	if (!draft)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	draft->pid = pid;
	draft->pidfd = pidfd;
	status = attach(meter, pass, draft);
	if (status)
		kcost_tree_close(draft);
	else
		*tree = draft;
	return status;
}

void kcost_tree_close(struct kcost_tree *tree)
{
	if (!tree)
		return;
	kcost_taps_close(&tree->taps);
	free(tree->breakdown);
	free(tree);
}

static void add_breakdown(struct kcost_tree *tree, struct kcost_breakdown *sum)
{
	struct kcost_breakdown *snapshot = &tree->breakdown->snapshot;

	kcost_breakdown_read(tree->taps.watch, snapshot);
	for (size_t i = 0; i < KCOST_COUNT(sum->rows); i++) {
		sum->rows[i].count += snapshot->rows[i].count;
		sum->rows[i].ns += snapshot->rows[i].ns;
	}
}

int kcost_tree_begin(struct kcost_tree *tree)
{
	if (tree->open)
		return kcost_fail(KCOST_BAD_INPUT, "the window is already open");
	if (asks_scheduler(tree))
		kcost_family_sample(tree->pid, &tree->scheduler.begin);
	if (tree->breakdown)
		add_breakdown(tree, &tree->breakdown->begins);
	KCOST_TRY(kcost_window_begin(&tree->taps, &tree->begin));
	tree->open = true;
	return 0;
}

/* Every source is idle until the exec, so only the clock's edge is now. */
int kcost_tree_begin_at_exec(struct kcost_tree *tree)
{
	tree->from_exec = true;
	return kcost_tree_begin(tree);
}

static bool has_exited(const struct kcost_tree *tree)
{
	return poll(&(struct pollfd){ .fd = tree->pidfd, .events = POLLIN }, 1, 0) != 0;
}

static void end_scheduler_time(struct kcost_tree *tree)
{
	struct scheduler_time *time = &tree->scheduler;
	const struct kcost_family *begin = &time->begin;
	struct kcost_family end = { 0 };

	if (!has_exited(tree))
		kcost_family_sample(tree->pid, &end);
	if (has_exited(tree)) {
		/* A process that is held has no family, even if /proc cannot say so. */
		bool held = tree->from_exec && tree->totals.windows == 1;

		time->lost_track |= time->ended_by_exit || begin->reaped_faults ||
				    !(held || (begin->complete && begin->processes == 1));
		time->ended_by_exit = true;
	} else {
		time->lost_track |= !begin->complete || !end.complete ||
				    begin->pid_sum != end.pid_sum ||
				    begin->reaped_faults != end.reaped_faults;
	}
	time->total_ns += (time->ended_by_exit ? 0 : end.cpu_ns) - begin->cpu_ns;
}

int kcost_tree_end(struct kcost_tree *tree)
{
	if (!tree->open)
		return kcost_fail(KCOST_BAD_INPUT, "the window is not open");
	KCOST_TRY(kcost_window_end(&tree->taps, &tree->end));
	tree->open = false;
	kcost_window_add(&tree->taps, &tree->begin, &tree->end, &tree->totals);
	if (tree->breakdown)
		add_breakdown(tree, &tree->breakdown->ends);
	if (asks_scheduler(tree))
		end_scheduler_time(tree);
	return 0;
}

/* The two times of rusage are split by ticks, but their sum is the scheduler's own. */
static void take_scheduler_time(const struct scheduler_time *time, const struct rusage *usage,
				struct kcost_readings *readings)
{
	int64_t total_ns = time->total_ns + (time->ended_by_exit ? kcost_rusage_cpu_ns(usage) : 0);

	readings->value[KCOST_COLUMN_CPU_NS] = total_ns > 0 ? total_ns : 0;
	if (time->lost_track)
		readings->dropped[KCOST_COLUMN_CPU_NS] =
			"without perf_event, children cannot be followed through part of a run";
}

static void take_rusage(const struct kcost_tree *tree, const struct rusage *usage,
			struct kcost_readings *readings)
{
	static const enum kcost_column_id of_the_window[] = { KCOST_COLUMN_FAULTS,
							      KCOST_COLUMN_SWITCHES_VOLUNTARY,
							      KCOST_COLUMN_SWITCHES_INVOLUNTARY };
	const struct kcost_meter *meter = tree->taps.meter;

	kcost_readings_add_rusage(meter, usage, readings);
	readings->value[KCOST_COLUMN_PEAK_RSS] = (uint64_t)usage->ru_maxrss * 1024;
	if (readings->value[KCOST_COLUMN_PEAK_RSS] <= tree->inherited_bytes)
		readings->dropped[KCOST_COLUMN_PEAK_RSS] =
			"it is too small to tell from what the process held as a copy of kcost";
	for (size_t i = 0; i < KCOST_COUNT(of_the_window); i++)
		if (kcost_slot_from(&meter->slots[of_the_window[i]], KCOST_FROM_RUSAGE) &&
		    (!tree->from_exec || tree->totals.windows != 1))
			readings->dropped[of_the_window[i]] = "rusage covers more than the window";
}

/*
 * perf_event lets go of a task that gains privilege at an exec. The probes see that happen. Without
 * them it shows as a program that never faulted, or as CPU time that only rusage saw.
 */
static bool lost_to_setuid(const struct kcost_tree *tree, const struct rusage *usage)
{
	const struct kcost_bank *software = &tree->taps.software;
	struct kcost_counts life;

	if (tree->taps.watch)
		return tree->end.probes.value[KCOST_TALLY_PRIVILEGED_EXECS];
	if (!software->plan || kcost_group_read(&software->groups[0], &life))
		return false;
	for (int i = 0; i < software->groups[0].size; i++)
		if (software->plan->recipes[0].slots[i] == KCOST_COLUMN_FAULTS_USER &&
		    !life.values[i])
			return life.enabled_ns > 0;
	return kcost_rusage_cpu_ns(usage) > 2 * life.enabled_ns + UNSEEN_CPU_NS;
}

static void check_sight(const struct kcost_tree *tree, const struct rusage *usage,
			struct kcost_readings *readings, json_t *run)
{
	const struct kcost_meter *meter = tree->taps.meter;

	if (lost_to_setuid(tree, usage)) {
		kcost_raw_flag(run, "setuid");
		kcost_readings_drop(meter, KCOST_FROM_PERF,
				    "perf_event stops counting at a setuid or privileged exec",
				    readings);
	}
	/* A child from before the window can work in it, so any fork so far counts. */
	if (tree->end.module.value[KCOST_TALLY_FORKS]) {
		kcost_raw_flag(run, "forked");
		kcost_readings_drop(meter, KCOST_FROM_MODULE,
				    "the subject forked, and the module does not follow children",
				    readings);
		readings->module_blind = true;
	}
}

int kcost_tree_record(struct kcost_tree *tree, const struct rusage *whole_process, json_t *run)
{
	const struct kcost_totals *totals = &tree->totals;
	const struct kcost_meter *meter = tree->taps.meter;
	uint64_t now_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	struct kcost_readings readings;

	if (tree->open)
		return kcost_fail(KCOST_BAD_INPUT, "the window is still open");
	kcost_readings_take(&tree->taps, totals, &readings);
	take_rusage(tree, whole_process, &readings);
	if (asks_scheduler(tree))
		take_scheduler_time(&tree->scheduler, whole_process, &readings);
	check_sight(tree, whole_process, &readings, run);
	for (int i = 0; !totals->windows && i < meter->slot_count; i++)
		if (meter->slots[i].source != KCOST_FROM_RUSAGE)
			readings.dropped[i] = "the window was never opened";

	json_object_set_new(
		run, "begin_ns",
		json_integer(kcost_raw_time_ns(totals->windows ? totals->begin_ns : now_ns)));
	json_object_set_new(
		run, "end_ns",
		json_integer(kcost_raw_time_ns(totals->windows ? totals->end_ns : now_ns)));
	kcost_readings_write(&tree->taps, totals, &readings, kcost_meter_misses(meter), run);
	if (tree->breakdown)
		json_object_set_new(
			run, "breakdown",
			kcost_breakdown_json(&tree->breakdown->begins, &tree->breakdown->ends));
	return 0;
}
