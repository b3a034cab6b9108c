// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/rig.h"

#include <sys/resource.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "measure/control/cpu_interrupts.h"
#include "measure/stop.h"

struct edge {
	uint64_t misses;
	struct cpu_interrupts listed;
	struct rusage usage;
	struct kcost_counts smi, counts;
	struct kcost_tally_sum tallies[TALLIERS];
	uint64_t at_ns;
};

/* TALLIERS if neither counts the field. */
static enum tallier tallier_of(const struct rig *rig, enum kcost_tally_field field)
{
	if (rig->views[BY_MODULE] && !kcost_module_why_absent(rig->module, field))
		return BY_MODULE;
	if (rig->views[BY_PROBES] && !kcost_probes_why_absent(rig->probes, field))
		return BY_PROBES;
	return TALLIERS;
}

static enum kcost_tally_field irq_field(const struct rig *rig)
{
	return tallier_of(rig, KCOST_TALLY_IRQS_USER) != TALLIERS ? KCOST_TALLY_IRQS_USER
								  : KCOST_TALLY_IRQS;
}

static bool needs_proc(const struct rig *rig)
{
	return tallier_of(rig, irq_field(rig)) == TALLIERS;
}

static void start_watching(struct rig *rig)
{
	if (!kcost_module_open(&rig->module) && !kcost_module_watch_thread(rig->module))
		rig->views[BY_MODULE] = kcost_module_view(rig->module);
	if (!kcost_probes_acquire(0, &rig->probes) && !kcost_watch_thread(rig->probes, &rig->watch))
		rig->views[BY_PROBES] = kcost_watch_view(rig->watch);
}

static json_t *describe_irqs(const struct rig *rig)
{
	static const char *const sources[] = { "module", "probes", "/proc/interrupts" };
	const char *mode = irq_field(rig) == KCOST_TALLY_IRQS_USER ? "user" : "task";

	return json_pack("{ss ss}", "irq_source", sources[tallier_of(rig, irq_field(rig))],
			 "irq_mode", needs_proc(rig) ? "cpu" : mode);
}

int rig_open(struct rig *rig, const struct control_options *options, json_t *control)
{
	struct cpu_interrupts listed;
	struct kcost_event smi;

	rig->cpu = options->cpu;
	if (!options->no_probes)
		start_watching(rig);
	if (needs_proc(rig))
		KCOST_TRY(cpu_interrupts_read(rig->cpu, &listed));
	/* Without it, SMIs are recorded as unknown. */
	if (kcost_event_smi(&smi))
		kcost_group_open(&smi, 1, KCOST_THIS_THREAD, &rig->smi);
	injector_prepare(&rig->injector, rig->module, rig->cpu, options->run_ms, control);
	json_object_update_new(control, describe_irqs(rig));
	return 0;
}

void rig_close(struct rig *rig)
{
	kcost_group_close(&rig->smi);
	kcost_watch_close(rig->watch);
	kcost_probes_release(rig->probes);
	kcost_module_close(rig->module);
}

/* These reads are slow and can fault, so they stay outside the injection. */
static int read_outer(const struct rig *rig, struct edge *edge)
{
	if (rig->watch)
		edge->misses = kcost_probes_misses(rig->probes);
	return needs_proc(rig) ? cpu_interrupts_read(rig->cpu, &edge->listed) : 0;
}

static int read_group(const struct kcost_group *group, struct kcost_counts *counts)
{
	return group->size ? kcost_group_read(group, counts) : 0;
}

static void read_tally(const struct rig *rig, enum tallier tallier, struct edge *edge)
{
	if (rig->views[tallier])
		kcost_tally_read(rig->views[tallier], &edge->tallies[tallier]);
}

/* The counters and the interrupts have the innermost edges, with no syscall between the two. */
static int run_window(const struct rig *rig, const struct trial *trial, struct edge *begin,
		      struct edge *end)
{
	getrusage(RUSAGE_THREAD, &begin->usage);
	KCOST_TRY(read_group(&rig->smi, &begin->smi));
	KCOST_TRY(read_group(trial->group, &begin->counts));
	read_tally(rig, BY_PROBES, begin);
	read_tally(rig, BY_MODULE, begin);
	begin->at_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	trial->work(trial->context);
	end->at_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	read_tally(rig, BY_MODULE, end);
	read_tally(rig, BY_PROBES, end);
	KCOST_TRY(read_group(trial->group, &end->counts));
	KCOST_TRY(read_group(&rig->smi, &end->smi));
	getrusage(RUSAGE_THREAD, &end->usage);
	return 0;
}

static void set_reading(json_t *run, const char *name, bool known, json_int_t value)
{
	json_object_set_new(run, name, known ? json_integer(value) : json_null());
}

static void record_tallies(const struct rig *rig, const struct edge *begin, const struct edge *end,
			   json_t *run)
{
	const struct {
		const char *name;
		enum kcost_tally_field field;
	} readings[] = {
		{ "irqs", irq_field(rig) },
		{ "nmis", KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_NMI },
		{ "migrations", KCOST_TALLY_MIGRATIONS },
		{ "syscalls", KCOST_TALLY_SYSCALLS },
		{ "user_returns", KCOST_TALLY_USER_RETURNS },
	};
	struct kcost_tally_sum windows[TALLIERS];
	bool lost = end->misses != begin->misses;

	for (int by = 0; by < TALLIERS; by++) {
		kcost_tally_subtract(&end->tallies[by], &begin->tallies[by], &windows[by]);
		lost |= windows[by].value[KCOST_TALLY_LOST] > 0;
	}
	for (size_t i = 0; i < KCOST_COUNT(readings); i++) {
		enum tallier by = tallier_of(rig, readings[i].field);

		set_reading(run, readings[i].name, by != TALLIERS,
			    by != TALLIERS ? windows[by].value[readings[i].field] : 0);
	}
	if (lost)
		json_object_set_new(run, "dropped", json_string("the probes lost events"));
}

static json_t *record(const struct rig *rig, const struct edge *begin, const struct edge *end)
{
	const struct rusage *before = &begin->usage, *after = &end->usage;
	json_t *run = json_object();

	record_tallies(rig, begin, end, run);
	if (needs_proc(rig)) {
		set_reading(run, "irqs", true, (uint32_t)(end->listed.total - begin->listed.total));
		set_reading(run, "nmis", end->listed.has_nmis,
			    (uint32_t)(end->listed.nmis - begin->listed.nmis));
	}
	set_reading(run, "wall_ns", true, end->at_ns - begin->at_ns);
	set_reading(run, "faults", true,
		    after->ru_minflt + after->ru_majflt - before->ru_minflt - before->ru_majflt);
	set_reading(run, "switches", true,
		    after->ru_nvcsw + after->ru_nivcsw - before->ru_nvcsw - before->ru_nivcsw);
	set_reading(run, "smis", rig->smi.size, end->smi.values[0] - begin->smi.values[0]);
	return run;
}

int rig_run(struct rig *rig, const struct trial *trial, struct kcost_counts *counts, json_t **run)
{
	struct edge begin = { 0 }, end = { 0 };
	int64_t delivered;

	KCOST_TRY(stop_check());
	KCOST_TRY(read_outer(rig, &begin));
	KCOST_TRY(injector_start(&rig->injector, trial->injection));

	int status = run_window(rig, trial, &begin, &end);

	KCOST_TRY(injector_stop(&rig->injector, trial->injection, &delivered));
	KCOST_TRY(status);
	KCOST_TRY(read_outer(rig, &end));

	*counts = (struct kcost_counts){ 0 };
	kcost_counts_add(counts, &begin.counts, &end.counts, trial->group->size);
	*run = record(rig, &begin, &end);
	json_object_update_new(*run,
			       json_pack("{ss si}", "kind", injection_name(trial->injection.kind),
					 "rate_hz", trial->injection.rate_hz));
	set_reading(*run, "injected", delivered >= 0, delivered);
	if (!kcost_counts_whole(counts))
		json_object_set_new(*run, "dropped", json_string("the counters were multiplexed"));
	return 0;
}
