// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * What the probes do to a syscall on this host. getppid does next to nothing between its
 * tracepoints, so its whole cost without probes is the path that sys_ns misses, and its whole
 * sys_ns is the probes' own time.
 */
#include <sys/syscall.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/median.h"
#include "lib/probes_parts.h"
#include "lib/scope.h"

/* Short batches and their median, so that an interrupt or a preemption spoils nothing. */
#define BATCHES 15
#define CALLS 64

typedef uint64_t read_ns(const struct kcost_watch *watch);

static uint64_t read_wall_ns(const struct kcost_watch *watch)
{
	(void)watch;
	return kcost_clock_ns(CLOCK_MONOTONIC);
}

static uint64_t read_sys_ns(const struct kcost_watch *watch)
{
	return kcost_stopwatch_read(&watch->view.records->sys, 0);
}

static uint64_t per_syscall_ps(read_ns *clock, const struct kcost_watch *watch)
{
	uint64_t batches[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t begin = clock(watch);

		for (int call = 0; call < CALLS; call++)
			syscall(SYS_getppid);
		batches[batch] = clock(watch) - begin;
	}
	return kcost_median(batches, BATCHES) * 1000 / CALLS;
}

uint64_t kcost_time_syscall_ps(void)
{
	return per_syscall_ps(read_wall_ns, NULL);
}

static uint64_t excess(uint64_t value, uint64_t base)
{
	return value > base ? value - base : 0;
}

/* Enrolling a thread stamps the kernel's clock, and here that is bracketed by our own. */
static int bracket_enrolment(struct kcost_probes *probes, uint64_t *width_ns, int64_t *offset_ns)
{
	uint64_t before = kcost_clock_ns(CLOCK_MONOTONIC), after, stamp;
	struct kcost_watch *watch;

	KCOST_TRY(kcost_watch_thread(probes, &watch));
	after = kcost_clock_ns(CLOCK_MONOTONIC);
	kcost_watch_close(watch);
	stamp = probes->globals->enrolled_at_ns;
	*width_ns = after - before;
	*offset_ns =
		before <= stamp && stamp <= after ? 0 : (int64_t)(stamp - before - *width_ns / 2);
	return 0;
}

/* In a time namespace our clock is not the probes'. The narrowest bracket gives the offset. */
static int find_clock_offset(struct kcost_probes *probes)
{
	uint64_t narrowest_ns = UINT64_MAX;

	for (int try = 0; try < BATCHES; try++) {
		uint64_t width_ns;
		int64_t offset_ns;

		KCOST_TRY(bracket_enrolment(probes, &width_ns, &offset_ns));
		if (width_ns < narrowest_ns) {
			narrowest_ns = width_ns;
			probes->clock_offset_ns = offset_ns;
		}
	}
	return 0;
}

int kcost_calibrate(struct kcost_probes *probes, uint64_t bare_ps)
{
	struct kcost_calibration *result = &probes->calibration;
	struct kcost_watch *watch;

	result->missed_ps = bare_ps;
	result->bystander_ps = excess(kcost_time_syscall_ps(), bare_ps);
	KCOST_TRY(kcost_watch_thread(probes, &watch));
	result->added_ps = excess(kcost_time_syscall_ps(), bare_ps);
	result->included_ps = per_syscall_ps(read_sys_ns, watch);
	kcost_watch_close(watch);
	if (!result->included_ps)
		kcost_probes_withhold_times(probes,
					    "the kernel's clock is too coarse to time a syscall; "
					    "boot with a finer clocksource, such as tsc");
	return find_clock_offset(probes);
}
