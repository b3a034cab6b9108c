// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Thread windows. */
#include <string.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/session.h"

#define MAX_NAME_BYTES 200

__attribute__((cold)) static int refuse(const struct kcost_region *region)
{
	if (!region)
		return kcost_fail(KCOST_BAD_INPUT, "the region is NULL; check kcost_region_get()");
	KCOST_TRY(kcost_threads_check(region->thread->session));
	return kcost_fail(KCOST_BAD_INPUT, "the region belongs to another thread; call "
					   "kcost_region_get() on each thread");
}

static inline bool is_ours(const struct kcost_region *region)
{
	return region && region->serial == kcost_thread_serial;
}

static void read_usage(struct kcost_thread_usage *usage)
{
	getrusage(RUSAGE_THREAD, &usage->rusage);
	usage->cpu_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void add_usage(struct kcost_region *region)
{
	const struct rusage *begin = &region->usage_begin.rusage;
	struct rusage *total = &region->usage_total.rusage;
	struct kcost_thread_usage end;

	read_usage(&end);
	region->usage_total.cpu_ns += end.cpu_ns - region->usage_begin.cpu_ns;
	total->ru_minflt += end.rusage.ru_minflt - begin->ru_minflt;
	total->ru_majflt += end.rusage.ru_majflt - begin->ru_majflt;
	total->ru_nvcsw += end.rusage.ru_nvcsw - begin->ru_nvcsw;
	total->ru_nivcsw += end.rusage.ru_nivcsw - begin->ru_nivcsw;
}

static inline void start_change(struct kcost_region *region)
{
	__atomic_store_n(&region->sequence, region->sequence + 1, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

static inline void finish_change(struct kcost_region *region)
{
	__atomic_store_n(&region->sequence, region->sequence + 1, __ATOMIC_RELEASE);
}

int kcost_begin(struct kcost_region *region)
{
	int status;

	if (!is_ours(region))
		return refuse(region);
	if (region->depth++)
		return 0;
	if (region->reads_usage)
		read_usage(&region->usage_begin);
	status = kcost_window_begin(&region->thread->taps, &region->begin);
	if (status)
		region->depth = 0;
	return status;
}

int kcost_end(struct kcost_region *region)
{
	if (!is_ours(region))
		return refuse(region);
	if (!region->depth)
		return kcost_fail(KCOST_BAD_INPUT,
				  "the region is not open; call kcost_begin() first");
	if (--region->depth)
		return 0;
	KCOST_TRY(kcost_window_end(&region->thread->taps, &region->end));
	start_change(region);
	if (region->reads_usage)
		add_usage(region);
	kcost_window_add(&region->thread->taps, &region->begin, &region->end, &region->totals);
	finish_change(region);
	return 0;
}

int kcost_reset(struct kcost_region *region)
{
	if (!is_ours(region))
		return refuse(region);
	start_change(region);
	region->totals = (struct kcost_totals){ 0 };
	region->usage_total = (struct kcost_thread_usage){ 0 };
	finish_change(region);
	return 0;
}

void kcost_region_readings(const struct kcost_region *region, struct kcost_totals *totals,
			   struct kcost_readings *readings)
{
	const struct kcost_taps *taps = &region->thread->taps;
	struct kcost_thread_usage usage;

	for (;; sched_yield()) {
		unsigned int sequence = __atomic_load_n(&region->sequence, __ATOMIC_ACQUIRE);

		*totals = region->totals;
		usage = region->usage_total;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (sequence % 2 == 0 &&
		    sequence == __atomic_load_n(&region->sequence, __ATOMIC_RELAXED))
			break;
	}
	kcost_readings_take(taps, totals, readings);
	kcost_readings_add_rusage(taps->meter, &usage.rusage, readings);
	if (kcost_slot_from(&taps->meter->slots[KCOST_COLUMN_CPU_NS], KCOST_FROM_SCHEDULER))
		readings->value[KCOST_COLUMN_CPU_NS] = usage.cpu_ns;
}

int kcost_read(const struct kcost_region *region, const char *column, uint64_t *value)
{
	struct kcost_readings readings;
	struct kcost_totals totals;

	if (!region)
		return refuse(region);
	KCOST_TRY(kcost_threads_check(region->thread->session));
	kcost_region_readings(region, &totals, &readings);
	if (column && value && strcmp(column, "windows") == 0) {
		*value = totals.windows;
		return 0;
	}
	for (int i = 0; !totals.windows && i < KCOST_SLOTS; i++)
		readings.dropped[i] = "the region has no finished window; call kcost_end() first";
	return kcost_session_value(region->thread->session, &readings, column, value);
}

static bool needs_usage(const struct kcost_meter *meter)
{
	for (int id = 0; id < KCOST_COLUMNS; id++)
		if (kcost_slot_from(&meter->slots[id], KCOST_FROM_RUSAGE) ||
		    kcost_slot_from(&meter->slots[id], KCOST_FROM_SCHEDULER))
			return true;
	return false;
}

struct kcost_region *kcost_region_new(const struct kcost_thread *thread)
{
	struct kcost_region *region = calloc(1, sizeof(*region));

	if (!region)
		return NULL;
	region->thread = thread;
	region->serial = thread->serial;
	region->reads_usage = needs_usage(thread->taps.meter);
	/* A rehearsal takes the page faults that would otherwise fall in the first window. */
	if (!kcost_begin(region))
		kcost_end(region);
	kcost_reset(region);
	return region;
}

static int add_region(struct kcost_thread *thread, const char *name, struct kcost_region **added)
{
	json_auto_t *valid = *name && strlen(name) <= MAX_NAME_BYTES ? json_string(name) : NULL;
	KCOST_AUTO_FREE struct kcost_region *region = NULL;
	int failed;

	if (!valid)
		return kcost_fail(KCOST_BAD_INPUT, "a region's name is 1 to %d bytes of UTF-8",
				  MAX_NAME_BYTES);
	region = kcost_region_new(thread);
	kcost_threads_lock();
	failed = !region ||
		 json_object_set_new(thread->regions, name, json_integer((intptr_t)region));
	kcost_threads_unlock();
	if (failed)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	*added = KCOST_TAKE(region);
	return 0;
}

int kcost_region_get(struct kcost_session *session, const char *name, struct kcost_region **region)
{
	struct kcost_thread *thread;

	if (region)
		*region = NULL;
	if (!region || !name)
		return kcost_fail(KCOST_BAD_INPUT, "the name or the place for the region is NULL");
	KCOST_TRY(kcost_thread_get(session, &thread));
	*region = kcost_region_at(json_object_get(thread->regions, name));
	return *region ? 0 : add_region(thread, name, region);
}
