// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Watches: a subject gets a slot of records and a generation that is never used again. Its tasks
 * carry both in a mark, and are counted only while the records bear the same generation.
 */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/probes_parts.h"
#include "lib/scope.h"

#define TREE_SLOTS 16
#define TREE_SLOTS_WITH_BREAKDOWN 4 /* each takes 48 KiB on every CPU */
#define THREAD_SLOTS 4096

static uint64_t last_generation;

/* A task has one mark, so the watches that a thread puts on itself are all the same one. */
static __thread struct {
	size_t slot;
	uint64_t generation;
} own_watch[KCOST_PROBES_BREAKDOWN + 1];

static int plan(struct kcost_slots *slots, size_t count, size_t first_record, size_t records_each)
{
	*slots = (struct kcost_slots){
		.watches = calloc(count, sizeof(*slots->watches)),
		.count = count,
		.first_record = first_record,
		.records_each = records_each,
	};
	return slots->watches ? 0 : kcost_fail(KCOST_SYSTEM, "no memory for the probes; free some");
}

int kcost_probes_plan_slots(struct kcost_probes *probes)
{
	size_t trees =
		probes->flags & KCOST_PROBES_BREAKDOWN ? TREE_SLOTS_WITH_BREAKDOWN : TREE_SLOTS;
	/* libbpf would print a warning of its own. */
	int cpus =
		access("/sys/devices/system/cpu/possible", R_OK) ? -1 : libbpf_num_possible_cpus();

	if (cpus < 1)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"the probes cannot count the CPUs in /sys (%m); mount sysfs there");
	KCOST_TRY(plan(&probes->trees, trees, 0, cpus));
	return plan(&probes->threads, THREAD_SLOTS, trees * cpus, 1);
}

void kcost_probes_free_slots(struct kcost_probes *probes)
{
	free(probes->trees.watches);
	free(probes->threads.watches);
}

static size_t first_record(const struct kcost_watch *watch)
{
	return watch->view.records - watch->probes->records;
}

static void set_generation(struct kcost_watch *watch, uint64_t generation)
{
	struct kcost_tally *records = &watch->probes->records[first_record(watch)];

	watch->generation = generation;
	for (size_t i = 0; i < watch->view.count; i++)
		__atomic_store_n(&records[i].generation, generation, __ATOMIC_RELEASE);
}

static void occupy(struct kcost_probes *probes, struct kcost_slots *slots, size_t slot)
{
	size_t first = slots->first_record + slot * slots->records_each;
	struct kcost_watch *watch = &slots->watches[slot];

	*watch = (struct kcost_watch){
		.probes = probes,
		.view = { &probes->records[first], slots->records_each, probes->clock_offset_ns },
		.users = 1,
	};
	/* The last subject may have left a stopwatch running. */
	memset(&probes->records[first], 0, slots->records_each * sizeof(*probes->records));
	if (probes->tables && slots == &probes->trees)
		memset(&probes->tables[first], 0, slots->records_each * sizeof(*probes->tables));
	set_generation(watch, ++last_generation);
	probes->holders++;
}

static struct kcost_watch *occupy_next(struct kcost_probes *probes, struct kcost_slots *slots)
{
	for (size_t tried = 0; tried < slots->count; tried++) {
		size_t slot = slots->next++ % slots->count;

		if (!slots->watches[slot].users) {
			occupy(probes, slots, slot);
			return &slots->watches[slot];
		}
	}
	return NULL;
}

static int take_slot(struct kcost_probes *probes, struct kcost_slots *slots,
		     struct kcost_watch **watch)
{
	if (probes->owner != getpid())
		return kcost_fail(KCOST_BAD_INPUT, "these probes belong to the parent process; "
						   "open new windows after a fork");
	kcost_probes_lock();
	*watch = occupy_next(probes, slots);
	kcost_probes_unlock();
	if (!*watch)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the probes watch at most %zu %s at once; close some windows",
				  slots->count, slots == &probes->trees ? "processes" : "threads");
	return 0;
}

void kcost_watch_close(struct kcost_watch *watch)
{
	struct kcost_probes *probes;

	if (!watch)
		return;
	probes = watch->probes;
	kcost_probes_lock();
	/* A forked child that tidies up must not end its parent's watch. */
	if (--watch->users == 0 && probes->owner == getpid())
		set_generation(watch, 0);
	kcost_probes_unlock();
	kcost_probes_release(probes);
}

static void close_watch(struct kcost_watch **watch)
{
	kcost_watch_close(*watch);
}

static int mark_process(const struct kcost_watch *watch, pid_t pid, enum kcost_watch_start start)
{
	KCOST_AUTO_FD int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct kcost_mark mark = {
		.generation = watch->generation,
		.first_record = first_record(watch),
		.flags = KCOST_MARK_TREE |
			 (start == KCOST_WATCH_FROM_EXEC ? KCOST_MARK_AWAITS_EXEC : 0),
	};

	if (pidfd < 0 && errno == EMFILE)
		return kcost_probes_fail("open a pidfd", errno);
	if (pidfd < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot watch process %d (%m); it must be alive",
				  pid);
	if (bpf_map_update_elem(watch->probes->marks_fd, &pidfd, &mark, BPF_ANY))
		return kcost_probes_fail("mark the subject", errno);
	__atomic_add_fetch(&watch->probes->globals->seeds, 1, __ATOMIC_SEQ_CST);
	return 0;
}

int kcost_watch_tree(struct kcost_probes *probes, pid_t pid, enum kcost_watch_start start,
		     struct kcost_watch **watch)
{
	KCOST_CLEANUP(close_watch) struct kcost_watch *draft = NULL;

	KCOST_TRY(take_slot(probes, &probes->trees, &draft));
	KCOST_TRY(mark_process(draft, pid, start));
	*watch = KCOST_TAKE(draft);
	return 0;
}

static int mark_self(const struct kcost_watch *watch)
{
	__u64 arguments[] = { watch->generation, first_record(watch) };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = sizeof(arguments));
	int program = kcost_probes_program(watch->probes, "kcost_enrol");

	/* Older kernels refuse a task's storage while its CPU is busy with another's. */
	for (int try = 0; try < 8; try++) {
		if (bpf_prog_test_run_opts(program, &run))
			return kcost_probes_fail("mark this thread", errno);
		if (run.retval)
			return 0;
		sched_yield();
	}
	return kcost_probes_fail("mark this thread", ENOMEM);
}

static struct kcost_watch *share_own_watch(struct kcost_probes *probes)
{
	struct kcost_watch *watch = &probes->threads.watches[own_watch[probes->flags].slot];
	bool open;

	kcost_probes_lock();
	open = watch->users && watch->generation == own_watch[probes->flags].generation &&
	       probes->owner == getpid();
	if (open) {
		watch->users++;
		probes->holders++;
	}
	kcost_probes_unlock();
	return open ? watch : NULL;
}

int kcost_watch_thread(struct kcost_probes *probes, struct kcost_watch **watch)
{
	KCOST_CLEANUP(close_watch) struct kcost_watch *draft = share_own_watch(probes);

	if (!draft) {
		KCOST_TRY(take_slot(probes, &probes->threads, &draft));
		KCOST_TRY(mark_self(draft));
		own_watch[probes->flags].slot = draft - probes->threads.watches;
		own_watch[probes->flags].generation = draft->generation;
	}
	*watch = KCOST_TAKE(draft);
	return 0;
}

const struct kcost_tally_view *kcost_watch_view(const struct kcost_watch *watch)
{
	return &watch->view;
}
