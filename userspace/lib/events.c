// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/events.h"

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <string.h>

#include "lib/error.h"
#include "lib/files.h"
#include "lib/scope.h"

/* Since Linux 5.13 a generic event names its PMU in the upper half of its config. */
#define PMU_TYPE_SHIFT 32
#define CACHE_READ(cache, result) \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define GENERIC(perf_name, code, work)                                                             \
	{                                                                                          \
		perf_name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code, .user = true, .trigger = work \
	}
#define CACHE(perf_name, code)                                                           \
	{                                                                                \
		perf_name, PERF_TYPE_HW_CACHE, code, .user = true,                       \
						     .trigger = KCOST_TRIGGER_MIXED_WORK \
	}
#define IN_KERNEL(perf_name, code)                                          \
	{                                                                   \
		perf_name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code,        \
			.kernel = true, .trigger = KCOST_TRIGGER_MIXED_WORK \
	}

/* The kernel maps these to the CPU's own events. */
static const struct {
	const char *name;
	struct kcost_event event;
} generic_events[] = {
	{ "instructions", GENERIC("instructions:u", INSTRUCTIONS, KCOST_TRIGGER_TWICE_A_TURN) },
	{ "branches", GENERIC("branches:u", BRANCH_INSTRUCTIONS, KCOST_TRIGGER_ONCE_A_TURN) },
	{ "cycles", GENERIC("cycles:u", CPU_CYCLES, KCOST_TRIGGER_MIXED_WORK) },
	{ "branch_misses", GENERIC("branch-misses:u", BRANCH_MISSES, KCOST_TRIGGER_MIXED_WORK) },
	{ "l1d_access", CACHE("L1-dcache-loads:u", CACHE_READ(L1D, ACCESS)) },
	{ "l1d_miss", CACHE("L1-dcache-load-misses:u", CACHE_READ(L1D, MISS)) },
	{ "l1i_miss", CACHE("L1-icache-load-misses:u", CACHE_READ(L1I, MISS)) },
	{ "kernel_instructions", IN_KERNEL("instructions:k", INSTRUCTIONS) },
	{ "kernel_cycles", IN_KERNEL("cycles:k", CPU_CYCLES) },
};

/* These have no generic form. libpfm4 accepts only the spelling of the CPU that it runs on. */
static const struct {
	const char *name;
	enum kcost_trigger trigger;
	const char *spellings[5];
} model_events[] = {
	{ "cond_branches",
	  KCOST_TRIGGER_ONCE_A_TURN,
	  { "BR_INST_RETIRED:COND", "BR_INST_RETIRED:CONDITIONAL", "BR_INST_RETIRED:JCC",
	    "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" } },
	{ "far_branches",
	  KCOST_TRIGGER_TIME,
	  { "BR_INST_RETIRED:FAR_BRANCH", "RETIRED_FAR_CONTROL_TRANSFERS" } },
	{ "hw_interrupts", KCOST_TRIGGER_TIME, { "HW_INTERRUPTS:RECEIVED", "INTERRUPT_TAKEN" } },
};

static pthread_mutex_t libpfm_lock = PTHREAD_MUTEX_INITIALIZER;

/* libpfm4 is slow to start, so nothing but this starts it. A second start costs nothing. */
static int encode(const char *name, struct kcost_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };
	int status;

	pthread_mutex_lock(&libpfm_lock);
	status = pfm_initialize();
	if (status == PFM_SUCCESS)
		status = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
	pthread_mutex_unlock(&libpfm_lock);

	*event = (struct kcost_event){ .type = attr.type,
				       .config = attr.config,
				       .config1 = attr.config1,
				       .config2 = attr.config2,
				       .user = !attr.exclude_user,
				       .kernel = !attr.exclude_kernel };
	snprintf(event->name, sizeof(event->name), "%s", name);
	return status;
}

/* The clocks ignore the mode, and what happens only in the kernel would read 0 without it. */
static bool has_no_mode(const struct kcost_event *event)
{
	if (event->type != PERF_TYPE_SOFTWARE)
		return event->type == PERF_TYPE_TRACEPOINT;
	return event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       event->config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

int kcost_event_parse(const char *name, struct kcost_event *event)
{
	int status;

	/* libpfm4 would read the first of a list and ignore the rest. */
	if (strlen(name) >= sizeof(event->name) || strchr(name, ','))
		return kcost_fail(KCOST_BAD_INPUT,
				  "'%.100s' is not an event; give one name of under %zu characters",
				  name, sizeof(event->name));
	status = encode(name, event);
	if (status != PFM_SUCCESS)
		return kcost_fail(
			KCOST_BAD_INPUT,
			"libpfm4 has no event '%s' for this CPU (%s); give a name such as "
			"cache-misses or BR_INST_RETIRED:COND, or a raw code such as r01c4",
			name, pfm_strerror(status));
	if (has_no_mode(event))
		event->user = event->kernel = true;
	return 0;
}

bool kcost_event_bind(struct kcost_event *event, const struct kcost_pmu *pmu)
{
	if (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE) {
		if (pmu->hybrid)
			event->config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
		return true;
	}
	return event->type == pmu->type || (event->type == PERF_TYPE_RAW && !pmu->hybrid);
}

int kcost_event_find(const char *name, const struct kcost_pmu *pmu, struct kcost_event *event)
{
	for (size_t i = 0; i < KCOST_COUNT(generic_events); i++) {
		if (strcmp(generic_events[i].name, name) == 0) {
			*event = generic_events[i].event;
			kcost_event_bind(event, pmu);
			return 0;
		}
	}
	for (size_t i = 0; i < KCOST_COUNT(model_events); i++) {
		if (strcmp(model_events[i].name, name) != 0)
			continue;
		for (const char *const *spelling = model_events[i].spellings; *spelling;
		     spelling++) {
			if (encode(*spelling, event) == PFM_SUCCESS &&
			    kcost_event_bind(event, pmu)) {
				event->trigger = model_events[i].trigger;
				return 0;
			}
		}
	}
	return kcost_fail(KCOST_UNAVAILABLE,
			  "libpfm4 knows no %s event for this CPU model; a newer libpfm4 may",
			  name);
}

struct kcost_event kcost_event_software(const char *name, uint64_t config, bool kernel)
{
	struct kcost_event event = {
		.type = PERF_TYPE_SOFTWARE, .config = config, .user = true, .kernel = kernel
	};

	snprintf(event.name, sizeof(event.name), "%s", name);
	return event;
}

bool kcost_event_smi(struct kcost_event *event)
{
	char code[32];
	long type;

	if (!kcost_read_text(code, sizeof(code), KCOST_PMU_FOLDER "/msr/events/smi") ||
	    !strchr(code, '=') || !kcost_read_number(KCOST_PMU_FOLDER "/msr/type", &type))
		return false;
	*event = (struct kcost_event){ "msr/smi/", type, strtoull(strchr(code, '=') + 1, NULL, 0),
				       .user = true, .kernel = true };
	return true;
}
