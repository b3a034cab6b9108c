// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/window.h"

#include "lib/clock.h"
#include "lib/error.h"

/*
 * The groups of a bank are read in opposite orders at the two edges. The innermost one's window
 * then lies within all the others', which is what the check for multiplexing relies on.
 */
static int read_bank(const struct kcost_bank *bank, bool opening, struct kcost_counts *counts)
{
	for (int i = 0; bank->plan && i < bank->plan->size; i++) {
		int group = opening ? i : bank->plan->size - 1 - i;

		KCOST_TRY(kcost_group_read(&bank->groups[group], &counts[group]));
	}
	return 0;
}

/* True if the group is off the PMU. Then it takes a syscall, which the probes must not see. */
static inline bool peek_misses(const struct kcost_taps *taps, struct kcost_sample *sample)
{
	return taps->peeks && !kcost_group_peek(&taps->hardware.groups[0], sample->hardware);
}

static inline void read_probes(const struct kcost_taps *taps, struct kcost_sample *sample)
{
	if (taps->probes.view.records)
		kcost_tally_read(&taps->probes.view, &sample->probes);
	else
		sample->probes.at_ns = kcost_clock_ns(CLOCK_MONOTONIC);
}

static inline void begin_tallies(const struct kcost_taps *taps, struct kcost_sample *begin)
{
	if (taps->module.view.records)
		kcost_tally_read(&taps->module.view, &begin->module);
	read_probes(taps, begin);
}

int kcost_window_begin(const struct kcost_taps *taps, struct kcost_sample *begin)
{
	if (taps->makes_calls) {
		KCOST_TRY(read_bank(&taps->smi, true, &begin->smi));
		KCOST_TRY(read_bank(&taps->software, true, &begin->software));
		if (!taps->peeks)
			KCOST_TRY(read_bank(&taps->hardware, true, begin->hardware));
	}
	begin_tallies(taps, begin);
	if (peek_misses(taps, begin)) {
		KCOST_TRY(read_bank(&taps->hardware, true, begin->hardware));
		begin_tallies(taps, begin);
	}
	return 0;
}

int kcost_window_end(const struct kcost_taps *taps, struct kcost_sample *end)
{
	bool missed = peek_misses(taps, end);

	read_probes(taps, end);
	if (taps->module.view.records)
		kcost_tally_read(&taps->module.view, &end->module);
	if (taps->makes_calls || missed) {
		if (!taps->peeks || missed)
			KCOST_TRY(read_bank(&taps->hardware, false, end->hardware));
		KCOST_TRY(read_bank(&taps->software, false, &end->software));
		KCOST_TRY(read_bank(&taps->smi, false, &end->smi));
	}
	return 0;
}

static inline void add_bank(const struct kcost_bank *bank, const struct kcost_counts *begin,
			    const struct kcost_counts *end, struct kcost_counts *sum)
{
	for (int i = 0; bank->plan && i < bank->plan->size; i++)
		kcost_counts_add(&sum[i], &begin[i], &end[i], bank->groups[i].size);
}

/* A stopwatch can step back a few nanoseconds; the sum is kept signed, and clipped when read. */
static inline void add_tally(const struct kcost_tally_sum *restrict begin,
			     const struct kcost_tally_sum *restrict end,
			     struct kcost_tally_sum *restrict sum)
{
#pragma GCC unroll 32
	for (int field = 0; field < KCOST_TALLY_FIELDS; field++)
		sum->value[field] += end->value[field] - begin->value[field];
}

void kcost_window_add(const struct kcost_taps *taps, const struct kcost_sample *begin,
		      const struct kcost_sample *end, struct kcost_totals *totals)
{
	struct kcost_sample *sum = &totals->sum;

	if (!totals->windows++)
		totals->begin_ns = begin->probes.at_ns;
	totals->end_ns = end->probes.at_ns;
	sum->probes.at_ns += end->probes.at_ns - begin->probes.at_ns;
	if (taps->probes.view.records)
		add_tally(&begin->probes, &end->probes, &sum->probes);
	if (taps->module.view.records)
		add_tally(&begin->module, &end->module, &sum->module);
	add_bank(&taps->hardware, begin->hardware, end->hardware, sum->hardware);
	add_bank(&taps->software, &begin->software, &end->software, &sum->software);
	add_bank(&taps->smi, &begin->smi, &end->smi, &sum->smi);
}
