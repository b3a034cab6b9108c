// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "lib/error.h"
#include "lib/meter.h"
#include "lib/raw.h"
#include "measure/campaign/digests.h"
#include "measure/campaign/driver.h"
#include "measure/campaign/image.h"
#include "measure/campaign/timing.h"
#include "measure/control/control.h"
#include "measure/cpus.h"
#include "measure/host.h"
#include "measure/schedule.h"
#include "measure/sentinel.h"
#include "measure/simulated.h"
#include "receipt/faults.h"

#define RDTSC_COLUMN "rdtsc_ticks"

struct timing {
	const struct campaign *campaign;
	const struct campaign_options *options;
	json_t *raw;
	struct kcost_meter *meter;
	json_t *digests;
	struct sentinel sentinel;
};

static void timing_end(struct timing *timing)
{
	kcost_meter_close(timing->meter);
	json_decref(timing->digests);
}

static void close_tree(struct kcost_tree **tree)
{
	kcost_tree_close(*tree);
}

/* A row that moves itself, as with taskset, would leave the wrong CPUs in the receipt. */
static int check_cpus(const struct link *link)
{
	cpu_set_t actual;

	if (sched_getaffinity(link->process.pid, sizeof(actual), &actual) ||
	    CPU_EQUAL(&actual, &link->row->cpus))
		return 0;

	json_auto_t *list = cpus_json(&actual);
	KCOST_AUTO_FREE char *got = json_dumps(list, 0);
	KCOST_AUTO_FREE char *wanted = json_dumps(value_at(link->row->record, "cpus"), 0);

	return kcost_fail(KCOST_SUBJECT_FAILED,
			  "it runs on the CPUs %s, not on %s; name those in its \"cpus\"", got,
			  wanted);
}

/* Takes a held row from its exec to its exit, with the window, if any, around the bench alone. */
static int drive(const struct timing *timing, struct link *link, struct kcost_tree *tree,
		 json_t *run)
{
	uint64_t iters = integer_at(run, "iters");

	KCOST_TRY(link_release(link));
	KCOST_TRY(link_begin(link, integer_at(run, "n")));
	KCOST_TRY(check_cpus(link));
	if (tree)
		KCOST_TRY(kcost_tree_begin(tree));
	KCOST_TRY(link->driver->bench(link, iters));
	if (tree)
		KCOST_TRY(kcost_tree_end(tree));
	KCOST_TRY(link_finish(link));
	return *link->digest ? digest_check(timing->campaign, link->digest, run, timing->digests)
			     : 0;
}

/* What the row said of itself. */
static void record_facts(const struct timing *timing, const json_t *facts, json_t *run)
{
	if (json_object_size(value_at(facts, "image")))
		json_object_set(run, "image", value_at(facts, "image"));
	if (integer_at(run, "pass") != 0)
		return;
	if (value_at(timing->raw, "columns." RDTSC_COLUMN))
		json_object_set(object_under(run, "readings"), RDTSC_COLUMN,
				value_at(facts, RDTSC_COLUMN) ?: json_null());
	if (value_at(facts, "vmhwm_bytes") && integer_at(run, "scale") == 1 &&
	    integer_at(run, "repeat") < FOOTPRINT_REPEATS)
		json_array_append_new(array_under(timing->raw, "footprint"),
				      json_pack("{sO sO sO sO}", "row", value_at(run, "row"), "n",
						value_at(run, "n"), "repeat",
						value_at(run, "repeat"), "vmhwm_bytes",
						value_at(facts, "vmhwm_bytes")));
}

static int time_run(const struct timing *timing, const struct build *build, json_t *run)
{
	LINK_AUTO struct link link = { 0 };
	KCOST_CLEANUP(close_tree) struct kcost_tree *tree = NULL;

	KCOST_TRY(link_start(&link, build, NULL, timing->options->timeout_ms));
	KCOST_TRY(kcost_tree_attach(timing->meter, link.process.pid, link.process.pidfd,
				    integer_at(run, "pass"), &tree));
	KCOST_TRY(drive(timing, &link, tree, run));
	KCOST_TRY(kcost_tree_record(tree, &link.process.rusage, run));
	if (link.process.left_behind)
		kcost_raw_flag(run, "left-processes");
	record_facts(timing, link.facts, run);
	return 0;
}

static int simulate_run(const struct timing *timing, const struct build *build, json_t *run)
{
	SIMULATION_AUTO struct simulation simulation = { 0 };
	LINK_AUTO struct link link = { 0 };

	KCOST_TRY(simulation_prepare(build->run, value_at(build->row->spec, "valgrind_options"),
				     &simulation));
	KCOST_TRY(link_start(&link, build, simulation.argv, timing->options->timeout_ms));
	KCOST_TRY(drive(timing, &link, NULL, run));
	return simulation_record(&simulation, run);
}

static int measure_run(void *context, json_t *run, bool simulated)
{
	const struct timing *timing = context;
	const struct row *row = campaign_row(timing->campaign, text_at(run, "row"));
	const struct build *build = build_for(row, integer_at(run, "n"));
	int status = simulated ? simulate_run(timing, build, run) : time_run(timing, build, run);

	if (status == KCOST_SUBJECT_FAILED || status == KCOST_SUBJECT_STOPPED)
		return kcost_fail(KCOST_SUBJECT_FAILED, "in a %s run at n = %lld, iters = %lld: %s",
				  simulated ? "simulated" : "timed", build->n,
				  integer_at(run, "iters"), kcost_error());
	return status;
}

static void declare_cells(const struct timing *timing, const struct row *row)
{
	json_int_t transitions = integer_at(timing->campaign->file, "transitions");
	json_t *n;
	size_t i;

	json_array_foreach(timing->campaign->n, i, n)
		json_array_append_new(array_under(timing->raw, "cells"),
				      json_pack("{ss sO sI sI}", "row", row->name, "n", n, "iters",
						transitions / (2 * json_integer_value(n)), "units",
						transitions));
	if (row->abi && row_is_live(row) &&
	    abi_variable(&row->abi->ops[ABI_BENCH].outcome, RDTSC_COLUMN))
		kcost_raw_column(timing->raw, RDTSC_COLUMN, "row");
}

static cpu_set_t cpus_in_use(const GPtrArray *rows)
{
	cpu_set_t used = { 0 };

	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];

		if (row_is_live(row))
			CPU_OR(&used, &used, &row->cpus);
	}
	return used;
}

/* On one of the rows' own CPUs. It needs real counters, and the probes to count interrupts. */
static int run_control(const struct timing *timing, const cpu_set_t *used)
{
	const struct campaign_options *options = timing->options;
	int cpu = 0;

	if (options->no_control || options->simulated || options->no_probes ||
	    value_at(timing->raw, "control"))
		return 0;
	while (!CPU_ISSET(cpu, used))
		cpu++;
	return control_run_if_counted(cpu, timing->raw);
}

static void record_host(const struct timing *timing, const char *moment)
{
	json_t *profile = value_at(timing->raw, "profile");

	json_object_set_new(profile, moment,
			    host_facts(HOST_LIVE, &timing->sentinel.cpus, profile, false));
}

static int post_sentinel(void *context)
{
	struct timing *timing = context;

	return json_array_append_new(array_under(timing->raw, "sentinels"),
				     sentinel_read(&timing->sentinel));
}

static int prepare(struct timing *timing)
{
	const struct campaign_options *options = timing->options;
	const struct kcost_meter_options sources = {
		.no_probes = options->no_probes,
		.no_counters = options->simulated,
	};
	const GPtrArray *rows = timing->campaign->rows;
	cpu_set_t used = cpus_in_use(rows);

	KCOST_TRY(run_control(timing, &used));
	KCOST_TRY(kcost_meter_open(&sources, &timing->meter));
	kcost_meter_describe(timing->meter, timing->raw);
	schedule_declare(timing->raw,
			 options->repeats ?: integer_at(timing->campaign->file, "repeats"),
			 kcost_meter_passes(timing->meter));
	if (options->simulated)
		simulated_declare(timing->raw);
	array_under(timing->raw, "footprint");
	for (size_t i = 0; i < rows->len; i++)
		declare_cells(timing, rows->pdata[i]);
	cpus_avoid(&used);
	timing->sentinel.cpus = used;
	record_host(timing, "start");
	return 0;
}

/* The checks that need all the runs. They also follow a schedule that was cut short. */
static void check_afterwards(const struct timing *timing)
{
	const GPtrArray *rows = timing->campaign->rows;

	digests_compare_rows(timing->campaign, timing->digests);
	for (size_t i = 0; i < rows->len; i++)
		if (images_recheck(rows->pdata[i]) < 0)
			row_fail(rows->pdata[i]);
}

int campaign_measure(const struct campaign *campaign, const struct campaign_options *options,
		     json_t *raw)
{
	KCOST_CLEANUP(timing_end)
	struct timing timing = { campaign, options, raw, .digests = json_object() };
	const struct schedule_hooks hooks = {
		.measure = measure_run,
		.between_repeats = post_sentinel,
		.progress = options->progress,
		.context = &timing,
	};

	KCOST_TRY(prepare(&timing));

	int status = schedule_run(raw, &hooks);
	g_autofree char *cause = g_strdup(kcost_error());

	if (status == 0)
		record_host(&timing, "end");
	check_afterwards(&timing);
	return status < 0 ? kcost_fail(status, "%s", cause) : 0;
}
