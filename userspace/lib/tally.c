// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/tally.h"

#include <stdbool.h>

#include "lib/clock.h"

/* A subject that changes a stopwatch this often is running, and then any try is a close one. */
#define STOPWATCH_TRIES 4

/*
 * A running stopwatch needs a time at which it held that very word. Otherwise a reader that was
 * preempted between the word and the clock would add its own delay to the subject's time.
 */
static inline uint64_t read_stopwatch(const volatile kcost_stopwatch *watch, int64_t offset_ns,
				      uint64_t *now_ns)
{
	kcost_stopwatch word = *watch;

	for (int try = 0; KCOST_STOPWATCH_RUNS(word); try++) {
		kcost_stopwatch before = word;

		*now_ns = kcost_clock_ns(CLOCK_MONOTONIC);
		word = *watch;
		if (KCOST_STOPWATCH_RUNS(word) && (word == before || try == STOPWATCH_TRIES))
			word = KCOST_STOPWATCH_STOPPED(word, *now_ns + (uint64_t)offset_ns);
	}
	return (uint64_t)((int64_t)word / 2);
}

uint64_t kcost_stopwatch_read(const volatile kcost_stopwatch *watch, int64_t clock_offset_ns)
{
	uint64_t now_ns;

	return read_stopwatch(watch, clock_offset_ns, &now_ns);
}

static inline void add_interrupts(const volatile struct kcost_tally *record, uint64_t *value)
{
	uint64_t all = 0, in_user = 0;

#pragma GCC unroll 8
	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++) {
		uint64_t user = record->irqs[kind][KCOST_IRQ_IN_USER];
		uint64_t both = user + record->irqs[kind][KCOST_IRQ_IN_KERNEL];

		value[KCOST_TALLY_IRQS_BY_KIND + kind] += both;
		all += both;
		in_user += user;
	}
	value[KCOST_TALLY_IRQS] += all;
	value[KCOST_TALLY_IRQS_USER] += in_user;
}

static inline void add_record(const volatile struct kcost_tally *record, int64_t offset_ns,
			      struct kcost_tally_sum *sum)
{
	uint64_t *value = sum->value;
	uint64_t faults_user = record->faults_user;

	value[KCOST_TALLY_SYSCALLS] += record->syscalls;
	value[KCOST_TALLY_FAULTS] += faults_user + record->faults_kernel;
	value[KCOST_TALLY_FAULTS_USER] += faults_user;
	value[KCOST_TALLY_SWITCHES_VOLUNTARY] += record->switches_voluntary;
	value[KCOST_TALLY_SWITCHES_INVOLUNTARY] += record->switches_involuntary;
	value[KCOST_TALLY_MIGRATIONS] += record->migrations;
	value[KCOST_TALLY_USER_RETURNS] += record->user_returns;
	value[KCOST_TALLY_FORKS] += record->forks;
	value[KCOST_TALLY_PRIVILEGED_EXECS] += record->privileged_execs;
	value[KCOST_TALLY_LOST] += record->lost;
	add_interrupts(record, value);
	value[KCOST_TALLY_SYS_NS] += read_stopwatch(&record->sys, offset_ns, &sum->at_ns);
	value[KCOST_TALLY_IRQ_NS] += read_stopwatch(&record->irq, offset_ns, &sum->at_ns);
	value[KCOST_TALLY_SOFTIRQ_NS] += read_stopwatch(&record->softirq, offset_ns, &sum->at_ns);
	value[KCOST_TALLY_CPU_NS] += read_stopwatch(&record->cpu, offset_ns, &sum->at_ns);
}

/* Of a CPU that the probes never saw the subject on: on a large host, most are. */
static inline bool is_untouched(const volatile struct kcost_tally *record)
{
	return record->generation && !record->cpu && !record->lost && !record->syscalls;
}

void kcost_tally_read(const struct kcost_tally_view *view, struct kcost_tally_sum *sum)
{
	*sum = (struct kcost_tally_sum){ 0 };
	for (size_t i = 0; i < view->count; i++)
		if (!is_untouched(&view->records[i]))
			add_record(&view->records[i], view->clock_offset_ns, sum);
	/* A thread that reads its own record has just read the clock, for its running CPU time. */
	if (!sum->at_ns || view->count > 1)
		sum->at_ns = kcost_clock_ns(CLOCK_MONOTONIC);
}

void kcost_tally_subtract(const struct kcost_tally_sum *end, const struct kcost_tally_sum *begin,
			  struct kcost_tally_sum *window)
{
	window->at_ns = end->at_ns - begin->at_ns;
	for (int field = 0; field < KCOST_TALLY_FIELDS; field++) {
		int64_t gain = (int64_t)(end->value[field] - begin->value[field]);

		/* A stopwatch read while its probe was stopping it is a few nanoseconds ahead. */
		window->value[field] = gain > 0 ? (uint64_t)gain : 0;
	}
}

const char *kcost_irq_kind_name(enum kcost_irq_kind kind)
{
	static const char *const names[KCOST_IRQ_KINDS] = {
		[KCOST_IRQ_DEVICE] = "device",	       [KCOST_IRQ_TIMER] = "timer",
		[KCOST_IRQ_RESCHEDULE] = "reschedule", [KCOST_IRQ_CALL_FUNCTION] = "call_function",
		[KCOST_IRQ_WORK] = "irq_work",	       [KCOST_IRQ_NMI] = "nmi",
		[KCOST_IRQ_OTHER] = "other",
	};

	return names[kind];
}
