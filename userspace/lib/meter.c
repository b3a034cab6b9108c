// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/meter.h"

#include <linux/perf_event.h>
#include <string.h>

#include "lib/error.h"
#include "lib/slots.h"

static const struct {
	enum kcost_column_id column;
	enum kcost_tally_field field;
} tallied[] = {
	{ KCOST_COLUMN_CPU_NS, KCOST_TALLY_CPU_NS },
	{ KCOST_COLUMN_SYS_NS, KCOST_TALLY_SYS_NS },
	{ KCOST_COLUMN_SYSCALLS, KCOST_TALLY_SYSCALLS },
	{ KCOST_COLUMN_FAULTS, KCOST_TALLY_FAULTS },
	{ KCOST_COLUMN_FAULTS_USER, KCOST_TALLY_FAULTS_USER },
	{ KCOST_COLUMN_SWITCHES_VOLUNTARY, KCOST_TALLY_SWITCHES_VOLUNTARY },
	{ KCOST_COLUMN_SWITCHES_INVOLUNTARY, KCOST_TALLY_SWITCHES_INVOLUNTARY },
	{ KCOST_COLUMN_MIGRATIONS, KCOST_TALLY_MIGRATIONS },
	{ KCOST_COLUMN_IRQS, KCOST_TALLY_IRQS },
	{ KCOST_COLUMN_IRQS_USER, KCOST_TALLY_IRQS_USER },
	{ KCOST_COLUMN_IRQ_NS, KCOST_TALLY_IRQ_NS },
	{ KCOST_COLUMN_SOFTIRQ_NS, KCOST_TALLY_SOFTIRQ_NS },
	{ KCOST_COLUMN_USER_RETURNS, KCOST_TALLY_USER_RETURNS },
};

static bool offers(const struct kcost_meter_options *options, enum kcost_column_id id)
{
	switch (id) {
	case KCOST_COLUMN_RDTSC_TICKS:
		return false;
	case KCOST_COLUMN_BRANCH_MISSES:
		return options->everyday;
	case KCOST_COLUMN_PEAK_RSS:
		return options->everyday && !options->threads;
	case KCOST_COLUMN_RUSAGE_USER_NS:
	case KCOST_COLUMN_RUSAGE_SYS_NS:
	case KCOST_COLUMN_RUSAGE_SWITCHES:
		return !options->threads;
	default:
		return true;
	}
}

static struct kcost_column extra_column(const struct kcost_event *event)
{
	if (event->type == PERF_TYPE_SOFTWARE) {
		if (event->config == PERF_COUNT_SW_TASK_CLOCK ||
		    event->config == PERF_COUNT_SW_CPU_CLOCK)
			return (struct kcost_column){ event->name, "both", "ns" };
		return (struct kcost_column){ event->name, "kernel", "count" };
	}
	if (event->user && event->kernel)
		return (struct kcost_column){ event->name, "both", "count" };
	return (struct kcost_column){ event->name, event->user ? "user" : "kernel", "count" };
}

static int offer_extra(struct kcost_meter *meter, const char *name)
{
	const struct kcost_column *known = kcost_column_find(name);
	struct kcost_slot *slot = &meter->slots[meter->slot_count];

	if (kcost_slot_find(meter, name) >= 0)
		return 0;
	if (known == &kcost_columns[KCOST_COLUMN_BRANCH_MISSES]) {
		meter->slots[KCOST_COLUMN_BRANCH_MISSES].column = *known;
		return 0;
	}
	if (meter->slot_count == KCOST_SLOTS)
		return kcost_fail(KCOST_BAD_INPUT, "too many extra events; give at most %d",
				  KCOST_MAX_EXTRA_EVENTS);
	KCOST_TRY(kcost_event_parse(name, &slot->event));
	slot->column = extra_column(&slot->event);
	meter->slot_count++;
	return 0;
}

static int offer_columns(struct kcost_meter *meter)
{
	for (int id = 0; id < KCOST_COLUMNS; id++)
		if (offers(&meter->options, id))
			meter->slots[id].column = kcost_columns[id];
	meter->slot_count = KCOST_COLUMNS;
	for (size_t i = 0; i < KCOST_COUNT(tallied); i++)
		meter->slots[tallied[i].column].field = tallied[i].field;
	for (const char *const *name = meter->options.extra_events; name && *name; name++)
		KCOST_TRY(offer_extra(meter, *name));
	return 0;
}

static int refuse_kernel_sources(const struct kcost_meter *meter)
{
	if (!meter->options.no_probes)
		return 0;
	return kcost_fail(KCOST_UNAVAILABLE,
			  "the probes and the module are turned off; leave out %s",
			  meter->options.threads ? "KCOST_NO_PROBES" : "--no-probes");
}

static void use_probes(struct kcost_meter *meter)
{
	if (!refuse_kernel_sources(meter))
		kcost_probes_acquire(meter->options.breakdown ? KCOST_PROBES_BREAKDOWN : 0,
				     &meter->probes);
	for (size_t i = 0; i < KCOST_COUNT(tallied); i++) {
		struct kcost_slot *slot = &meter->slots[tallied[i].column];
		const char *absence = meter->probes
					      ? kcost_probes_why_absent(meter->probes, slot->field)
					      : kcost_error();

		if (!absence)
			kcost_slot_fill(slot, KCOST_FROM_PROBES);
		else if (slot->field != KCOST_TALLY_USER_RETURNS)
			kcost_slot_miss(meter, slot, KCOST_FROM_PROBES, absence);
	}
}

/* A watch of our own tells what the module counts here, and keeps its hooks on between runs. */
static int open_module(struct kcost_meter *meter)
{
	KCOST_AUTO_MODULE struct kcost_module *module = NULL;

	KCOST_TRY(refuse_kernel_sources(meter));
	KCOST_TRY(kcost_module_open(&module));
	KCOST_TRY(kcost_module_watch_thread(module));
	meter->module = KCOST_TAKE(module);
	return 0;
}

static void use_module(struct kcost_meter *meter)
{
	open_module(meter);
	for (size_t i = 0; i < KCOST_COUNT(tallied); i++) {
		struct kcost_slot *slot = &meter->slots[tallied[i].column];
		const char *absence = meter->module
					      ? kcost_module_why_absent(meter->module, slot->field)
					      : kcost_error();

		if (absence)
			kcost_slot_miss(meter, slot, KCOST_FROM_MODULE, absence);
		else if (kcost_slot_filled(slot))
			slot->module_witnesses = true;
		else
			kcost_slot_fill(slot, KCOST_FROM_MODULE);
	}
}

static int find_sources(struct kcost_meter *meter)
{
	KCOST_TRY(offer_columns(meter));
	KCOST_TRY(kcost_plan_hardware(meter));
	use_probes(meter);
	use_module(meter);
	KCOST_TRY(kcost_plan_software(meter));
	return meter->out_of_memory ? kcost_fail(KCOST_SYSTEM, "out of memory") : 0;
}

int kcost_meter_open(const struct kcost_meter_options *options, struct kcost_meter **meter)
{
	struct kcost_meter *draft = calloc(1, sizeof(*draft));
	int status;

	if (!draft)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	draft->options = *options;
	status = find_sources(draft);
	draft->options.extra_events = NULL;
	if (status)
		kcost_meter_close(draft);
	else
		*meter = draft;
	return status;
}

void kcost_meter_close(struct kcost_meter *meter)
{
	if (!meter)
		return;
	kcost_module_close(meter->module);
	kcost_probes_release(meter->probes);
	for (int i = 0; i < KCOST_SLOTS; i++) {
		free(meter->slots[i].absence);
		free(meter->hardware[i]);
	}
	free(meter->software);
	free(meter->smi);
	free(meter);
}

int kcost_meter_passes(const struct kcost_meter *meter)
{
	return meter->passes ? meter->passes : 1;
}

int kcost_meter_check_pass(const struct kcost_meter *meter, int pass)
{
	if (pass < 0 || pass >= kcost_meter_passes(meter))
		return kcost_fail(KCOST_BAD_INPUT, "there is no pass %d; this machine has 0 to %d",
				  pass, kcost_meter_passes(meter) - 1);
	return 0;
}

uint64_t kcost_meter_misses(const struct kcost_meter *meter)
{
	return meter->probes ? kcost_probes_misses(meter->probes) : 0;
}
