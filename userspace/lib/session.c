// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/session.h"

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/median.h"
#include "lib/raw.h"

#define KNOWN_FLAGS (KCOST_NO_PROBES | KCOST_NO_COUNTERS | KCOST_ALLOW_SYSCALLS)
#define EMPTY_WINDOWS 101

/* A region runs when its program does, so it gets one pass, which becomes pass 0. */
static int keep_pass(struct kcost_meter *meter, int pass)
{
	struct kcost_plan *first = meter->hardware[0];
	char absence[128];

	KCOST_TRY(kcost_meter_check_pass(meter, pass));
	for (int i = 0; i < meter->slot_count; i++) {
		struct kcost_slot *slot = &meter->slots[i];

		if (slot->one_pass && slot->pass != pass) {
			snprintf(absence, sizeof(absence),
				 "the PMU cannot hold it beside the others; open with pass = %d",
				 slot->pass);
			kcost_slot_fill(slot, KCOST_FROM_NOWHERE);
			kcost_slot_miss(meter, slot, KCOST_FROM_PERF, absence);
		}
		slot->pass = 0;
	}
	meter->hardware[0] = meter->hardware[pass];
	meter->hardware[pass] = first;
	meter->passes = meter->passes > 0;
	return meter->out_of_memory ? kcost_fail(KCOST_SYSTEM, "out of memory") : 0;
}

static void take_medians(const struct kcost_readings *windows, struct kcost_readings *medians)
{
	for (int slot = 0; slot < KCOST_SLOTS; slot++) {
		uint64_t values[EMPTY_WINDOWS];
		size_t count = 0;

		for (int i = 0; i < EMPTY_WINDOWS; i++)
			if (!windows[i].dropped[slot])
				values[count++] = windows[i].value[slot];
		if (count)
			medians->value[slot] = kcost_median(values, count);
		else
			medians->dropped[slot] = windows[0].dropped[slot];
	}
}

static int measure_overhead(struct kcost_session *session)
{
	KCOST_AUTO_FREE struct kcost_readings *windows = NULL;
	KCOST_AUTO_FREE struct kcost_region *empty = NULL;
	struct kcost_thread *thread;
	struct kcost_totals totals;

	KCOST_TRY(kcost_thread_get(session, &thread));
	windows = calloc(EMPTY_WINDOWS, sizeof(*windows));
	empty = kcost_region_new(thread);
	if (!windows || !empty)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	for (int i = 0; i < EMPTY_WINDOWS; i++) {
		kcost_reset(empty);
		kcost_begin(empty);
		KCOST_TRY(kcost_end(empty));
		kcost_region_readings(empty, &totals, &windows[i]);
	}
	take_medians(windows, &session->overhead);
	return 0;
}

static int start(const struct kcost_options *options, struct kcost_session *session)
{
	struct kcost_meter_options meter_options = {
		.threads = true,
		.everyday = true,
		.no_probes = options->flags & KCOST_NO_PROBES,
		.no_counters = options->flags & KCOST_NO_COUNTERS,
		.edge_syscalls = options->flags & KCOST_ALLOW_SYSCALLS,
		.extra_events = options->events,
	};

	KCOST_TRY(kcost_threads_start(session));
	if (options->flags & ~KNOWN_FLAGS)
		return kcost_fail(KCOST_BAD_INPUT, "libkcost " KCOST_VERSION " has no flag %#x",
				  options->flags & ~KNOWN_FLAGS);
	session->origin_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	session->header = kcost_raw_header("regions");
	if (!session->header)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	KCOST_TRY(kcost_meter_open(&meter_options, &session->meter));
	KCOST_TRY(keep_pass(session->meter, options->pass));
	return measure_overhead(session);
}

int kcost_open(const struct kcost_options *options, struct kcost_session **session)
{
	static const struct kcost_options defaults;
	int status;

	if (!session)
		return kcost_fail(KCOST_BAD_INPUT, "the place for the session is NULL");
	*session = calloc(1, sizeof(**session));
	if (!*session)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	status = start(options ? options : &defaults, *session);
	if (status)
		kcost_close(KCOST_TAKE(*session));
	return status;
}

void kcost_close(struct kcost_session *session)
{
	if (!session)
		return;
	kcost_threads_free(session);
	kcost_meter_close(session->meter);
	json_decref(session->header);
	free(session);
}

int kcost_session_value(const struct kcost_session *session, const struct kcost_readings *readings,
			const char *column, uint64_t *value)
{
	const char *absence;
	int slot;

	if (!column || !value)
		return kcost_fail(KCOST_BAD_INPUT, "the column or the place for its value is NULL");
	slot = kcost_slot_find(session->meter, column);
	if (slot < 0)
		return kcost_fail(KCOST_BAD_INPUT,
				  "a region has no column '%s'; kcost_column_name() lists them",
				  column);
	absence = session->meter->slots[slot].absence;
	if (absence || readings->dropped[slot])
		return kcost_fail(KCOST_UNAVAILABLE, "%s",
				  absence ? absence : readings->dropped[slot]);
	*value = readings->value[slot];
	return 0;
}

int kcost_overhead(const struct kcost_session *session, const char *column, uint64_t *value)
{
	KCOST_TRY(kcost_threads_check(session));
	return kcost_session_value(session, &session->overhead, column, value);
}

const char *kcost_column_name(const struct kcost_session *session, size_t index)
{
	for (int i = 0; session && i < session->meter->slot_count; i++)
		if (session->meter->slots[i].column.name && index-- == 0)
			return session->meter->slots[i].column.name;
	return NULL;
}
