// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/self_test.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/group.h"
#include "lib/known_work.h"
#include "lib/perf.h"

#define ATTEMPTS 5
#define TURNS UINT64_C(100000)
#define INTERRUPT_PERIOD_NS 1000000
#define INTERRUPT_WAIT_NS 5000000

enum work {
	KNOWN_LOOP,
	MIXED_WORK,
	INTERRUPTED_LOOP,
	KINDS_OF_WORK
};

struct trial {
	const struct kcost_event *events;
	int count;
	struct kcost_group group;
	/* A bit for each event: it has yet to count what it should; it has been on the PMU. */
	unsigned int doubted, ran;
	uint64_t last[KCOST_GROUP_MAX];
};

/* An isolated CPU has no tick, so a sampling clock supplies the interrupts. */
static void loop_under_interrupts(void)
{
	struct perf_event_attr sampling = { .size = sizeof(sampling),
					    .type = PERF_TYPE_SOFTWARE,
					    .config = PERF_COUNT_SW_CPU_CLOCK,
					    .sample_period = INTERRUPT_PERIOD_NS,
					    .exclude_kernel = true };
	int timer = kcost_perf_open(&sampling, KCOST_THIS_THREAD, -1);
	uint64_t end_ns = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) + INTERRUPT_WAIT_NS;

	while (kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		kcost_known_loop(TURNS);
	kcost_close_fd(&timer);
}

static enum work work_for(const struct kcost_event *event)
{
	if (event->trigger == KCOST_TRIGGER_TWICE_A_TURN ||
	    event->trigger == KCOST_TRIGGER_ONCE_A_TURN)
		return KNOWN_LOOP;
	return event->trigger == KCOST_TRIGGER_TIME ? INTERRUPTED_LOOP : MIXED_WORK;
}

static int count_work(const struct kcost_group *group, enum work work, struct kcost_counts *window)
{
	struct kcost_counts begin, end;

	KCOST_TRY(kcost_group_read(group, &begin));
	if (work == KNOWN_LOOP)
		kcost_known_loop(TURNS);
	else if (work == INTERRUPTED_LOOP)
		loop_under_interrupts();
	else
		kcost_mixed_work();
	KCOST_TRY(kcost_group_read(group, &end));
	kcost_counts_add(window, &begin, &end, group->size);
	return 0;
}

/* 0 where the work is known to trigger the event, but not how often. */
static uint64_t known_count(const struct kcost_event *event)
{
	if (event->kernel || work_for(event) != KNOWN_LOOP)
		return 0;
	return event->trigger == KCOST_TRIGGER_TWICE_A_TURN ? TURNS * KCOST_KNOWN_LOOP_INSTRUCTIONS
							    : TURNS;
}

static bool plausible(uint64_t count, uint64_t known)
{
	return known ? count >= known - known / 100 && count <= known + known / 100 : count > 0;
}

/* Does the work once for all the doubted events that it triggers. */
static int clear_doubts(struct trial *trial, enum work work)
{
	struct kcost_counts window = { 0 };
	unsigned int tested = 0;

	for (int i = 0; i < trial->count; i++)
		if (work_for(&trial->events[i]) == work)
			tested |= trial->doubted & 1U << i;
	if (!tested)
		return 0;
	KCOST_TRY(count_work(&trial->group, work, &window));
	if (!window.running_ns || !kcost_counts_whole(&window))
		return 0;
	trial->ran |= tested;
	for (int i = 0; i < trial->count; i++) {
		if (!(tested & 1U << i))
			continue;
		trial->last[i] = window.values[i];
		if (plausible(window.values[i], known_count(&trial->events[i])))
			trial->doubted &= ~(1U << i);
	}
	return 0;
}

static int condemn(const struct kcost_event *event, uint64_t count)
{
	if (!count)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the event %s failed its self-test: it opens, but counts nothing "
				  "in work that must trigger it; in a virtual machine, check that "
				  "the hypervisor passes the PMU through",
				  event->name);
	return kcost_fail(KCOST_UNAVAILABLE,
			  "the event %s failed its self-test: it counted %" PRIu64
			  " in a loop of %" PRIu64 "; check the CPU's errata and its microcode",
			  event->name, count, known_count(event));
}

static int run_trial(struct trial *trial)
{
	trial->doubted = (1U << trial->count) - 1;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++)
		for (enum work work = 0; work < KINDS_OF_WORK; work++)
			KCOST_TRY(clear_doubts(trial, work));
	if (trial->doubted & ~trial->ran)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"the events open but never get a hardware counter; stop other users of the "
			"PMU, such as perf or the NMI watchdog (sysctl kernel.nmi_watchdog=0)");
	for (int i = 0; i < trial->count; i++)
		if (trial->doubted & 1U << i && trial->events[i].trigger != KCOST_TRIGGER_UNKNOWN)
			return condemn(&trial->events[i], trial->last[i]);
	return (int)trial->doubted;
}

int kcost_try_group(const struct kcost_event *events, int count)
{
	struct trial trial = { .events = events, .count = count };
	int status;

	KCOST_TRY(kcost_group_open(events, count, KCOST_THIS_THREAD, &trial.group));
	status = run_trial(&trial);
	kcost_group_close(&trial.group);
	return status;
}

int kcost_self_test(const struct kcost_event *event)
{
	return kcost_try_group(event, 1);
}
