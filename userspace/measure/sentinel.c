// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/sentinel.h"

#include <glib.h>
#include <sys/resource.h>

#include "base/document.h"
#include "lib/clock.h"
#include "lib/known_work.h"
#include "lib/raw.h"
#include "measure/host.h"
#include "receipt/statistics.h"

/* A turn takes about a cycle. The warm-up lets a CPU that slept reach its working frequency. */
#define TURNS 1000000
#define WARM_UP_TURNS 6000000
#define LOOPS 9

/* By the thread's own clock, and the median, so that only the CPU's speed moves it. */
static json_t *time_loop(int cpu)
{
	double times[LOOPS];
	cpu_set_t only = { 0 };

	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		return json_null();
	kcost_known_loop(WARM_UP_TURNS);
	for (int i = 0; i < LOOPS; i++) {
		uint64_t begin = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID);

		kcost_known_loop(TURNS);
		times[i] = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin;
	}

	json_int_t median = (json_int_t)sample_of(times, LOOPS).median;

	return median > 0 ? json_integer(median) : json_null();
}

/* Only Intel's CPUs have these counts, and older ones lack the package's. */
static json_t *throttles(int cpu)
{
	g_autofree char *core = host_read(
		HOST_LIVE, HOST_CPU_FOLDER "/cpu%d/thermal_throttle/core_throttle_count", cpu);
	g_autofree char *package = host_read(
		HOST_LIVE, HOST_CPU_FOLDER "/cpu%d/thermal_throttle/package_throttle_count", cpu);

	return core ? json_integer(g_ascii_strtoll(core, NULL, 10) +
				   g_ascii_strtoll(package ?: "0", NULL, 10))
		    : json_null();
}

/* What the campaign itself has put on the measured CPUs: rows, loops, and kcost if it is there. */
static json_int_t own_ns(const struct sentinel *sentinel, const cpu_set_t *home)
{
	struct rusage rows;
	cpu_set_t shared;

	getrusage(RUSAGE_CHILDREN, &rows);
	CPU_AND(&shared, home, &sentinel->cpus);
	return kcost_rusage_cpu_ns(&rows) +
	       (CPU_COUNT(&shared) ? (json_int_t)kcost_clock_ns(CLOCK_PROCESS_CPUTIME_ID)
				   : sentinel->looped_ns);
}

/* Counted from the first sentinel, since 2^53 ns is an uptime of only 104 days. */
static json_t *idle_ns(struct sentinel *sentinel, const char *stat, int cpu)
{
	struct cpu_times times;

	if (!host_cpu_times(stat, cpu, &times))
		return json_null();
	if (!sentinel->first_idle_ns[cpu])
		sentinel->first_idle_ns[cpu] = times.idle_ns;
	return json_integer(MAX(0, times.idle_ns - sentinel->first_idle_ns[cpu]));
}

json_t *sentinel_read(struct sentinel *sentinel)
{
	uint64_t begin = kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	json_t *each, *cpus = json_array();
	cpu_set_t home;
	size_t i;

	sched_getaffinity(0, sizeof(home), &home);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &sentinel->cpus))
			json_array_append_new(cpus, json_pack("{si so so}", "cpu", cpu, "loop_ns",
							      time_loop(cpu), "throttles",
							      throttles(cpu)));
	sched_setaffinity(0, sizeof(home), &home);
	sentinel->looped_ns += kcost_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin;

	json_int_t at_ns = kcost_raw_now_ns();
	g_autofree char *stat = host_read(HOST_LIVE, "/proc/stat");

	json_array_foreach(cpus, i, each)
		json_object_set_new(each, "idle_ns",
				    idle_ns(sentinel, stat, integer_at(each, "cpu")));
	return json_pack("{sI sI so}", "at_ns", at_ns, "own_ns", own_ns(sentinel, &home), "cpus",
			 cpus);
}
