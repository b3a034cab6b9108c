// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/self_test.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/group.h"
#include "lib/known_work.h"

#define ATTEMPTS 5
#define TURNS UINT64_C(100000)
/* Two ticks at the slowest HZ. */
#define INTERRUPT_WAIT_NS 20000000

static void outlast_ticks(void)
{
	uint64_t end_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) + INTERRUPT_WAIT_NS;

	while (kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		kcost_known_loop(TURNS);
}

static void do_work(enum kcost_trigger trigger)
{
	if (trigger == KCOST_TRIGGER_TWICE_A_TURN || trigger == KCOST_TRIGGER_ONCE_A_TURN)
		kcost_known_loop(TURNS);
	else if (trigger == KCOST_TRIGGER_TIME)
		outlast_ticks();
	else
		kcost_mixed_work();
}

/* Returns 1 with the leader's count, or 0 if the group was not on the PMU throughout. */
static int count_work(const struct kcost_group *group, enum kcost_trigger trigger, uint64_t *count)
{
	struct kcost_counts begin, end, window = { 0 };

	KCOST_TRY(kcost_group_read(group, &begin));
	do_work(trigger);
	KCOST_TRY(kcost_group_read(group, &end));
	kcost_counts_add(&window, &begin, &end, 1);
	*count = window.values[0];
	return window.running_ns && kcost_counts_whole(&window);
}

static int no_counter_is_free(void)
{
	return kcost_fail(
		KCOST_UNAVAILABLE,
		"the events open but never get a hardware counter; stop other users of the "
		"PMU, such as perf or the NMI watchdog (sysctl kernel.nmi_watchdog=0)");
}

/* 0 where the work is known to trigger the event, but not how often. */
static uint64_t known_count(enum kcost_trigger trigger)
{
	if (trigger == KCOST_TRIGGER_TWICE_A_TURN)
		return TURNS * KCOST_KNOWN_LOOP_INSTRUCTIONS;
	return trigger == KCOST_TRIGGER_ONCE_A_TURN ? TURNS : 0;
}

static bool plausible(uint64_t count, uint64_t known)
{
	return known ? count >= known - known / 100 && count <= known + known / 100 : count > 0;
}

int kcost_self_test(const struct kcost_event *event)
{
	KCOST_AUTO_GROUP struct kcost_group group = { 0 };
	uint64_t known = known_count(event->trigger), last = 0;
	bool ran = false;

	KCOST_TRY(kcost_group_open(event, 1, KCOST_THIS_THREAD, &group));
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		uint64_t count;
		int whole = count_work(&group, event->trigger, &count);

		KCOST_TRY(whole);
		if (!whole)
			continue;
		if (plausible(count, known))
			return 0;
		ran = true;
		last = count;
	}
	if (!ran)
		return no_counter_is_free();
	if (event->trigger == KCOST_TRIGGER_UNKNOWN)
		return 1;
	if (!last)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"the event %s failed its self-test: it opens, but counts nothing in "
			"work that must trigger it",
			event->name);
	return kcost_fail(KCOST_UNAVAILABLE,
			  "the event %s failed its self-test: it counted %" PRIu64
			  " in a loop of %" PRIu64 "; check the CPU's errata and its microcode",
			  event->name, last, known);
}

int kcost_try_group(const struct kcost_event *events, int count)
{
	KCOST_AUTO_GROUP struct kcost_group group = { 0 };

	KCOST_TRY(kcost_group_open(events, count, KCOST_THIS_THREAD, &group));
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		uint64_t ignored;
		int whole = count_work(&group, KCOST_TRIGGER_ONCE_A_TURN, &ignored);

		if (whole)
			return whole < 0 ? whole : 0;
	}
	return no_counter_is_free();
}
