// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/taps.h"

#include <string.h>

#include "lib/error.h"

static int open_bank(const struct kcost_plan *plan, pid_t pid, struct kcost_bank *bank)
{
	bank->plan = plan;
	for (int i = 0; plan && i < plan->size; i++)
		KCOST_TRY(kcost_group_open(plan->recipes[i].events, plan->recipes[i].size, pid,
					   &bank->groups[i]));
	return 0;
}

static void close_bank(struct kcost_bank *bank)
{
	for (int i = 0; i < KCOST_MAX_PMUS; i++)
		kcost_group_close(&bank->groups[i]);
}

static int watch_with_probes(struct kcost_taps *taps, pid_t pid)
{
	struct kcost_probes *probes = taps->meter->probes;

	KCOST_TRY(pid == KCOST_THIS_THREAD
			  ? kcost_watch_thread(probes, &taps->watch)
			  : kcost_watch_tree(probes, pid, KCOST_WATCH_FROM_EXEC, &taps->watch));
	taps->probes.view = *kcost_watch_view(taps->watch);
	taps->misses_before = kcost_probes_misses(probes);
	return 0;
}

static int watch_with_module(struct kcost_taps *taps, pid_t pid)
{
	KCOST_TRY(kcost_module_open(&taps->module_handle));
	KCOST_TRY(pid == KCOST_THIS_THREAD
			  ? kcost_module_watch_thread(taps->module_handle)
			  : kcost_module_watch_process(taps->module_handle, pid, true));
	taps->module.view = *kcost_module_view(taps->module_handle);
	return 0;
}

/* A source that has no room for one more subject costs that subject its columns, and no more. */
static int excuse(int status, struct kcost_tap *tap)
{
	if (status != KCOST_UNAVAILABLE)
		return status;
	tap->failure = strdup(kcost_error());
	return tap->failure ? 0 : kcost_fail(KCOST_SYSTEM, "out of memory");
}

int kcost_taps_open(const struct kcost_meter *meter, pid_t pid, int pass, struct kcost_taps *taps)
{
	*taps = (struct kcost_taps){ .meter = meter, .pass = pass };
	KCOST_TRY(kcost_meter_check_pass(meter, pass));
	KCOST_TRY(open_bank(meter->hardware[pass], pid, &taps->hardware));
	KCOST_TRY(open_bank(meter->software, pid, &taps->software));
	KCOST_TRY(open_bank(meter->smi, pid, &taps->smi));
	if (meter->probes)
		KCOST_TRY(excuse(watch_with_probes(taps, pid), &taps->probes));
	if (meter->module)
		KCOST_TRY(excuse(watch_with_module(taps, pid), &taps->module));

	/* With several types of core some group is always off its PMU, and its times go stale. */
	taps->peeks = pid == KCOST_THIS_THREAD && taps->hardware.plan && meter->pmu_count == 1 &&
		      kcost_group_map(&taps->hardware.groups[0]);
	taps->makes_calls =
		taps->software.plan || taps->smi.plan || (taps->hardware.plan && !taps->peeks);
	return 0;
}

void kcost_taps_close(struct kcost_taps *taps)
{
	close_bank(&taps->hardware);
	close_bank(&taps->software);
	close_bank(&taps->smi);
	kcost_watch_close(taps->watch);
	kcost_module_close(taps->module_handle);
	free(taps->probes.failure);
	free(taps->module.failure);
	*taps = (struct kcost_taps){ 0 };
}

void kcost_taps_disown(struct kcost_taps *taps)
{
	kcost_group_forget_map(&taps->hardware.groups[0]);
}

void kcost_taps_move(struct kcost_taps *from, struct kcost_taps *to)
{
	*to = (struct kcost_taps){ .watch = KCOST_TAKE(from->watch),
				   .module_handle = KCOST_TAKE(from->module_handle),
				   .hardware = from->hardware,
				   .software = from->software,
				   .smi = from->smi };
	for (int i = 0; i < KCOST_MAX_PMUS; i++)
		from->hardware.groups[i] = from->software.groups[i] = from->smi.groups[i] =
			(struct kcost_group){ 0 };
}
