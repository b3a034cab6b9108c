// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/cpus.h"

#include <glib.h>

#include "lib/error.h"
#include "lib/files.h"

static cpu_set_t allowed;

/* Before main(), so that nothing has pinned kcost yet. */
__attribute__((constructor)) static void remember_allowed(void)
{
	sched_getaffinity(0, sizeof(allowed), &allowed);
}

const cpu_set_t *cpus_allowed(void)
{
	return &allowed;
}

static int last_of(const cpu_set_t *cpus)
{
	int cpu = CPU_SETSIZE - 1;

	while (cpu > 0 && !CPU_ISSET(cpu, cpus))
		cpu--;
	return cpu;
}

/* Isolated CPUs are outside the inherited mask, and only trying shows what a cpuset permits. */
static void keep_usable(cpu_set_t *cpus)
{
	cpu_set_t before;

	sched_getaffinity(0, sizeof(before), &before);
	if (sched_setaffinity(0, sizeof(*cpus), cpus))
		CPU_ZERO(cpus);
	else
		sched_getaffinity(0, sizeof(*cpus), cpus);
	sched_setaffinity(0, sizeof(before), &before);
}

int cpus_default(void)
{
	g_autofree char *list = NULL;
	cpu_set_t isolated;

	if (!g_file_get_contents("/sys/devices/system/cpu/isolated", &list, NULL, NULL) ||
	    cpus_parse(g_strstrip(list), &isolated))
		return last_of(&allowed);
	keep_usable(&isolated);
	return last_of(CPU_COUNT(&isolated) ? &isolated : &allowed);
}

int cpus_parse(const char *list, cpu_set_t *cpus)
{
	if (!kcost_text_cpus(list, cpus))
		return kcost_fail(KCOST_BAD_INPUT,
				  "\"%s\" is not a list of CPUs below %d; write it as 2 or 0,4-7",
				  list, CPU_SETSIZE);
	return 0;
}

int cpus_check(const cpu_set_t *cpus)
{
	cpu_set_t usable = *cpus;

	keep_usable(&usable);
	CPU_XOR(&usable, &usable, cpus);
	if (CPU_COUNT(&usable))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"CPU %d is absent, offline or outside this cpuset; `lscpu -e` lists "
			"the CPUs",
			last_of(&usable));
	return 0;
}

json_t *cpus_json(const cpu_set_t *cpus)
{
	json_t *list = json_array();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			json_array_append_new(list, json_integer(cpu));
	return list;
}

void cpus_avoid(const cpu_set_t *cpus)
{
	cpu_set_t others;

	CPU_AND(&others, &allowed, cpus);
	CPU_XOR(&others, &allowed, &others);
	if (CPU_COUNT(&others))
		sched_setaffinity(0, sizeof(others), &others);
}
