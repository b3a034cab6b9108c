// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/group.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "lib/error.h"
#include "lib/files.h"
#include "lib/perf.h"
#include "lib/user_counter.h"

#define READ_RETRIES 10000
#define READ_RETRY_US 100

static int explain_denial(const struct kcost_event *event)
{
	int needed = event->kernel ? 1 : 2;
	long paranoid;

	if (!kcost_read_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) ||
	    paranoid <= needed)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"perf_event is denied by a seccomp filter or a security module, as "
			"in many containers; allow perf_event_open there, or add "
			"CAP_PERFMON");
	return kcost_fail(
		KCOST_UNAVAILABLE,
		"%s is denied, because kernel.perf_event_paranoid is %ld; run 'sudo sysctl "
		"kernel.perf_event_paranoid=%d', or run as root",
		event->kernel ? "counting in the kernel" : "perf_event", paranoid, needed);
}

static int explain_refusal(const struct kcost_event *event)
{
	struct rlimit limit;

	switch (errno) {
	case EACCES:
	case EPERM:
		return explain_denial(event);
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		return kcost_fail(KCOST_SYSTEM,
				  "each counter takes a file descriptor, and all %llu are in use; "
				  "raise the limit with 'ulimit -n'",
				  (unsigned long long)limit.rlim_cur);
	case ENFILE:
	case ENOMEM:
	case ESRCH:
		return kcost_fail(KCOST_SYSTEM, "cannot open the event %s: %m", event->name);
	case ENOSYS:
		return kcost_fail(KCOST_UNAVAILABLE,
				  "perf_event is not supported by this kernel or "
				  "sandbox; use one with CONFIG_PERF_EVENTS");
	case EBUSY:
		return kcost_fail(KCOST_UNAVAILABLE,
				  "another program holds the PMU for itself; stop that program");
	default:
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the event %s is not supported by this CPU or kernel (%m)",
				  event->name);
	}
}

static struct perf_event_attr attributes(const struct kcost_event *event, pid_t pid, bool leads)
{
	bool tree = pid != KCOST_THIS_THREAD, one_mode = event->user != event->kernel;
	bool on_core = event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event->type,
		.config = event->config,
		.config1 =
			on_core && !tree ? event->config1 | KCOST_ASK_USER_ACCESS : event->config1,
		.config2 = event->config2,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = !event->user,
		.exclude_kernel = !event->kernel,
		/* As perf does; but some PMUs, such as msr, refuse any exclusion. */
		.exclude_hv = one_mode,
		.exclude_guest = one_mode,
		.disabled = leads,
		.inherit = tree,
		.enable_on_exec = tree && leads,
	};
}

int kcost_group_open(const struct kcost_event *events, int count, pid_t pid,
		     struct kcost_group *group)
{
	KCOST_AUTO_GROUP struct kcost_group draft = { 0 };

	*group = draft;
	if (count < 1 || count > KCOST_GROUP_MAX)
		return kcost_fail(KCOST_UNAVAILABLE, "a group holds 1 to %d events",
				  KCOST_GROUP_MAX);
	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr = attributes(&events[i], pid, i == 0);
		int fd = kcost_perf_open(&attr, pid, i ? draft.fds[0] : -1);

		if (fd < 0)
			return explain_refusal(&events[i]);
		draft.fds[draft.size++] = fd;
	}
	if (pid == KCOST_THIS_THREAD && kcost_perf_enable(draft.fds[0]) < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot start the event %s: %m", events[0].name);
	*group = draft;
	draft.size = 0;
	return 0;
}

static void unmap(struct kcost_group *group)
{
	for (int i = 0; i < group->size; i++)
		if (group->pages[i])
			munmap(KCOST_TAKE(group->pages[i]), getpagesize());
}

void kcost_group_close(struct kcost_group *group)
{
	unmap(group);
	while (group->size)
		close(group->fds[--group->size]);
}

int kcost_group_read(const struct kcost_group *group, struct kcost_counts *counts)
{
	ssize_t size = offsetof(struct kcost_counts, values) + group->size * sizeof(uint64_t);

	for (int retry = 0; kcost_perf_read(group->fds[0], counts, size) != size; retry++) {
		/* ECHILD lasts while a task of the tree is halfway through its fork or exit. */
		if (errno != ECHILD || retry == READ_RETRIES)
			return kcost_fail(KCOST_SYSTEM, "cannot read the counters: %m");
		usleep(READ_RETRY_US);
	}
	return 0;
}

bool kcost_group_map(struct kcost_group *group)
{
	for (int i = 0; i < group->size; i++) {
		void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, group->fds[i], 0);

		group->pages[i] = page == MAP_FAILED ? NULL : page;
		if (!group->pages[i] || !group->pages[i]->cap_user_rdpmc) {
			unmap(group);
			return false;
		}
	}
	return true;
}

void kcost_group_forget_map(struct kcost_group *group)
{
	for (int i = 0; i < group->size; i++)
		group->pages[i] = NULL;
}

/* The protocol of perf_event_mmap_page. It fails where reading the register would trap. */
static inline bool peek_event(const volatile struct perf_event_mmap_page *page, uint64_t *value)
{
	uint32_t sequence;

	do {
		uint32_t index, unused_bits;

		sequence = page->lock;
		index = page->index;
		if (!index || !page->cap_user_rdpmc)
			return false;
		unused_bits = 64 - page->pmc_width;
		*value = page->offset +
			 ((int64_t)(kcost_user_counter(index - 1) << unused_bits) >> unused_bits);
	} while (page->lock != sequence);
	return true;
}

bool kcost_group_peek(const struct kcost_group *group, struct kcost_counts *counts)
{
	const volatile struct perf_event_mmap_page *leader = group->pages[0];
	uint32_t sequence;

	do {
		sequence = leader->lock;
		counts->enabled_ns = leader->time_enabled;
		counts->running_ns = leader->time_running;
		kcost_fence();
		for (int i = 0; i < group->size; i++)
			if (!peek_event(group->pages[i], &counts->values[i]))
				return false;
		kcost_fence();
	} while (leader->lock != sequence);
	return true;
}
