// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/injector.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <sys/sysinfo.h>

#include "base/text.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/group.h"
#include "lib/perf.h"
#include "measure/cpus.h"

#define TRIAL_HZ 1000

const char *injection_name(enum injection_kind kind)
{
	return (const char *const[]){ "none", "timer", "ipi", "cpu-clock" }[kind];
}

/* A sampling event with no buffer: all that is left of it is its timer. */
static int start_cpu_clock(struct injector *injector, unsigned int rate_hz)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = KCOST_NS_PER_SECOND / rate_hz,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	injector->clock_fd = kcost_perf_open(&attr, KCOST_THIS_THREAD, -1);
	if (injector->clock_fd < 0)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"cannot open a cpu-clock event (%m); set kernel.perf_event_paranoid "
			"to 2 or less, or load kcost.ko and run as root");
	return 0;
}

int injector_start(struct injector *injector, struct injection injection)
{
	bool ipi = injection.kind == INJECT_IPI;

	if (injection.kind == INJECT_NONE)
		return 0;
	if (injection.kind == INJECT_CPU_CLOCK)
		return start_cpu_clock(injector, injection.rate_hz);
	return kcost_module_inject(injector->module,
				   &(struct kcost_inject_request){
					   .kind = ipi ? KCOST_INJECT_IPI : KCOST_INJECT_TIMER,
					   .cpu = injector->cpu,
					   .sender_cpu = ipi ? injector->sender_cpu : 0,
					   .rate_hz = injection.rate_hz,
					   .duration_ms = injector->limit_ms,
				   });
}

int injector_stop(struct injector *injector, struct injection injection, int64_t *delivered)
{
	struct kcost_inject_result result;

	*delivered = -1;
	if (injection.kind == INJECT_CPU_CLOCK)
		kcost_close_fd(&injector->clock_fd);
	if (injection.kind != INJECT_TIMER && injection.kind != INJECT_IPI)
		return 0;
	KCOST_TRY(kcost_module_stop(injector->module, &result));
	*delivered = result.delivered;
	return 0;
}

/* One that kcost may use if there is any: the others may have been set aside for something. */
static int sender_for(int cpu)
{
	for (int other = 0; other < CPU_SETSIZE; other++)
		if (other != cpu && CPU_ISSET(other, cpus_allowed()))
			return other;
	return cpu ? 0 : 1;
}

static int try_kind(struct injector *injector, enum injection_kind kind)
{
	struct injection trial = { kind, TRIAL_HZ };
	int64_t delivered;

	if (kind == INJECT_IPI && get_nprocs() < 2)
		return kcost_fail(KCOST_UNAVAILABLE, "it takes a second CPU to send them");
	KCOST_TRY(injector_start(injector, trial));
	KCOST_TRY(injector_stop(injector, trial, &delivered));
	injector->kinds[injector->kind_count++] = kind;
	return 0;
}

static void offer(struct injector *injector, enum injection_kind kind, GString *missing)
{
	if (try_kind(injector, kind) < 0)
		g_string_append_printf(missing, "%s%s, because %s", missing->len ? ". Nor " : "",
				       injection_name(kind), kcost_error());
}

void injector_prepare(struct injector *injector, struct kcost_module *module, int cpu, int run_ms,
		      json_t *control)
{
	g_autoptr(GString) missing = g_string_new("");

	*injector = (struct injector){
		.module = module,
		.cpu = cpu,
		.sender_cpu = sender_for(cpu),
		/* Ample for a loop that is slowed, yet short if kcost is suspended. */
		.limit_ms = MIN(1000 + 20 * run_ms, KCOST_INJECT_MAX_MS),
		.clock_fd = -1,
	};
	if (module)
		offer(injector, INJECT_TIMER, missing);
	if (!injector->kind_count)
		offer(injector, INJECT_CPU_CLOCK, missing);
	if (module)
		offer(injector, INJECT_IPI, missing);
	if (missing->len)
		json_object_set_new(control, "not_injected", text_json(missing->str));
}
