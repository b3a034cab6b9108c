// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <string.h>

#include "lib/error.h"
#include "lib/files.h"
#include "lib/machine.h"
#include "lib/scope.h"

#define LIBPFM "libpfm.so.4"
/* Since Linux 5.13 a generic event names its PMU in the upper half of its config. */
#define PMU_TYPE_SHIFT 32
#define CACHE_READ(cache, result) \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* The kernel maps these to the CPU's own events. */
static const struct generic_event {
	const char *name, *perf_name;
	uint64_t config;
	uint32_t type;
	enum kcost_trigger trigger;
} generic_events[] = {
	{ "instructions", "instructions:u", PERF_COUNT_HW_INSTRUCTIONS, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_TWICE_A_TURN },
	{ "branches", "branches:u", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_ONCE_A_TURN },
	{ "cycles", "cycles:u", PERF_COUNT_HW_CPU_CYCLES, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "branch_misses", "branch-misses:u", PERF_COUNT_HW_BRANCH_MISSES, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "l1d_access", "L1-dcache-loads:u", CACHE_READ(L1D, ACCESS), PERF_TYPE_HW_CACHE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "l1d_miss", "L1-dcache-load-misses:u", CACHE_READ(L1D, MISS), PERF_TYPE_HW_CACHE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "l1i_miss", "L1-icache-load-misses:u", CACHE_READ(L1I, MISS), PERF_TYPE_HW_CACHE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "kernel_instructions", "instructions:k", PERF_COUNT_HW_INSTRUCTIONS, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_MIXED_WORK },
	{ "kernel_cycles", "cycles:k", PERF_COUNT_HW_CPU_CYCLES, PERF_TYPE_HARDWARE,
	  KCOST_TRIGGER_MIXED_WORK },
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

static struct {
	__typeof__(pfm_get_os_event_encoding) *encode; /* NULL if it did not start */
	__typeof__(pfm_strerror) *explain;
} libpfm;

/*
 * Merely linking libpfm4 costs every start a millisecond and a megabyte, to relocate its tables.
 * So it is loaded when a name is first looked up, which most runs without a PMU never do.
 */
static void start_libpfm(void)
{
	void *library = dlopen(LIBPFM, RTLD_LAZY);
	__typeof__(pfm_initialize) *initialize = library ? dlsym(library, "pfm_initialize") : NULL;

	if (!initialize || initialize() != PFM_SUCCESS)
		return;
	libpfm.encode = dlsym(library, "pfm_get_os_event_encoding");
	libpfm.explain = dlsym(library, "pfm_strerror");
}

static int need_libpfm(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libpfm);
	if (!libpfm.encode)
		return kcost_fail(KCOST_UNAVAILABLE, "cannot start " LIBPFM ", which knows the "
						     "events' names; install libpfm4");
	return 0;
}

static int encode(const char *name, int default_modes, struct kcost_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };
	int status = libpfm.encode(name, default_modes, PFM_OS_PERF_EVENT, &encoding);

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

/* A fault is the kernel's work in whichever mode it was taken. */
static bool counts_faults(const struct kcost_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

int kcost_event_parse(const char *name, struct kcost_event *event)
{
	int status;

	/* libpfm4 would read the first of a list and ignore the rest. */
	if (strlen(name) >= sizeof(event->name) || strchr(name, ','))
		return kcost_fail(KCOST_BAD_INPUT,
				  "'%.100s' is not an event; give one name of under %zu characters",
				  name, sizeof(event->name));
	KCOST_TRY(need_libpfm());
	status = encode(name, PFM_PLM3, event);
	if (status == PFM_SUCCESS && counts_faults(event))
		status = encode(name, PFM_PLM3 | PFM_PLM0, event);
	if (status != PFM_SUCCESS)
		return kcost_fail(
			KCOST_BAD_INPUT,
			"libpfm4 has no event '%s' for this CPU (%s); give a name such as "
			"cache-misses or BR_INST_RETIRED:COND, or a raw code such as r01c4",
			name, libpfm.explain(status));
	if (has_no_mode(event))
		event->user = event->kernel = true;
	return 0;
}

bool kcost_event_bind(struct kcost_event *event, const struct kcost_pmu *pmu)
{
	if (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE) {
		if (pmu->hybrid)
			event->config = (uint32_t)event->config | (uint64_t)pmu->type
									  << PMU_TYPE_SHIFT;
		return true;
	}
	return event->type == pmu->type || (event->type == PERF_TYPE_RAW && !pmu->hybrid);
}

static struct kcost_event from_generic(const struct generic_event *generic)
{
	bool kernel = strstr(generic->perf_name, ":k");
	struct kcost_event event = { .type = generic->type,
				     .config = generic->config,
				     .user = !kernel,
				     .kernel = kernel,
				     .trigger = generic->trigger };

	snprintf(event.name, sizeof(event.name), "%s", generic->perf_name);
	return event;
}

int kcost_event_find(const char *name, const struct kcost_pmu *pmu, struct kcost_event *event)
{
	for (size_t i = 0; i < KCOST_COUNT(generic_events); i++) {
		if (strcmp(generic_events[i].name, name) == 0) {
			*event = from_generic(&generic_events[i]);
			kcost_event_bind(event, pmu);
			return 0;
		}
	}
	for (size_t i = 0; i < KCOST_COUNT(model_events); i++) {
		if (strcmp(model_events[i].name, name) != 0)
			continue;
		KCOST_TRY(need_libpfm());
		for (const char *const *spelling = model_events[i].spellings; *spelling;
		     spelling++) {
			if (encode(*spelling, PFM_PLM3, event) == PFM_SUCCESS &&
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
	/* A guest's register holds only the SMIs that its hypervisor emulates, never the host's. */
	if (kcost_machine_is_guest())
		return false;
	*event = (struct kcost_event){ "msr/smi/", type, strtoull(strchr(code, '=') + 1, NULL, 0),
				       .user = true, .kernel = true };
	return true;
}
