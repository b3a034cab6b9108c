// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The life of the probes: one set for the process, from its first holder to its last. */
#include <bpf/bpf.h>

#include "lib/error.h"
#include "lib/probes_parts.h"
#include "lib/scope.h"

static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;
/* Taken first, and held through a load, so that threads which race to acquire share one. */
static pthread_mutex_t loading_lock = PTHREAD_MUTEX_INITIALIZER;
static struct kcost_probes *shared[KCOST_PROBES_BREAKDOWN + 1]; /* by flags */

void kcost_probes_lock(void)
{
	pthread_mutex_lock(&slots_lock);
}

void kcost_probes_unlock(void)
{
	pthread_mutex_unlock(&slots_lock);
}

static void before_fork(void)
{
	pthread_mutex_lock(&loading_lock);
	kcost_probes_lock();
}

static void after_fork(void)
{
	kcost_probes_unlock();
	pthread_mutex_unlock(&loading_lock);
}

static void guard_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
}

static void destroy(struct kcost_probes *probes)
{
	kcost_probes_detach(probes);
	kcost_probes_unload(probes);
	kcost_probes_free_slots(probes);
	free(probes);
}

static int start(struct kcost_probes *probes)
{
	uint64_t bare_ps;

	KCOST_TRY(kcost_probes_plan_slots(probes));
	KCOST_TRY(kcost_probes_load(probes));
	bare_ps = kcost_time_syscall_ps();
	KCOST_TRY(kcost_probes_attach(probes));
	return kcost_calibrate(probes, bare_ps);
}

static int create(unsigned int flags, struct kcost_probes **created)
{
	struct kcost_probes *probes = calloc(1, sizeof(*probes));
	int status;

	if (!probes)
		return kcost_fail(KCOST_SYSTEM, "no memory for the probes; free some");
	probes->flags = flags;
	probes->holders = 1;
	probes->owner = getpid();
	probes->marks_fd = -1;
	status = start(probes);
	if (status) {
		destroy(probes);
		return status;
	}
	kcost_probes_lock();
	*created = shared[flags] = probes;
	kcost_probes_unlock();
	return 0;
}

static struct kcost_probes *share(unsigned int flags)
{
	struct kcost_probes *probes = NULL;

	kcost_probes_lock();
	if (shared[flags] && shared[flags]->owner == getpid()) {
		probes = shared[flags];
		probes->holders++;
	}
	kcost_probes_unlock();
	return probes;
}

int kcost_probes_acquire(unsigned int flags, struct kcost_probes **probes)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int status = 0;

	if (flags >= KCOST_COUNT(shared))
		return kcost_fail(KCOST_BAD_INPUT, "unknown probe flags %#x; see lib/probes.h",
				  flags);
	pthread_once(&once, guard_forks);
	pthread_mutex_lock(&loading_lock);
	*probes = share(flags);
	if (!*probes)
		status = create(flags, probes);
	pthread_mutex_unlock(&loading_lock);
	return status;
}

void kcost_probes_release(struct kcost_probes *probes)
{
	bool last;

	if (!probes)
		return;
	kcost_probes_lock();
	last = --probes->holders == 0;
	if (last && shared[probes->flags] == probes)
		shared[probes->flags] = NULL;
	kcost_probes_unlock();
	if (last)
		destroy(probes);
}

const char *kcost_probes_why_absent(const struct kcost_probes *probes, enum kcost_tally_field field)
{
	return probes->why_absent[field];
}

uint64_t kcost_probes_misses(const struct kcost_probes *probes)
{
	uint64_t misses = 0;

	for (size_t i = 0; i < probes->program_count; i++) {
		struct bpf_prog_info info = { 0 };
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(probes->programs[i].fd, &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}

const struct kcost_calibration *kcost_probes_calibration(const struct kcost_probes *probes)
{
	return &probes->calibration;
}
