// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/pmu.h"

#include <dirent.h>
#include <linux/perf_event.h>
#include <string.h>

#include "lib/error.h"
#include "lib/files.h"
#include "lib/scope.h"

/* A core's PMU is called "cpu" or lists its "cpus"; those of other units have a "cpumask". */
static bool read_core_pmu(const char *name, struct kcost_pmu *pmu)
{
	char text[1024];

	*pmu = (struct kcost_pmu){ 0 };
	if (kcost_read_text(text, sizeof(text), KCOST_PMU_FOLDER "/%s/cpus", name) && *text)
		kcost_text_cpus(text, &pmu->cpus);
	else if (strcmp(name, "cpu") != 0)
		return false;
	if (!kcost_read_text(text, sizeof(text), KCOST_PMU_FOLDER "/%s/type", name))
		return false;
	pmu->type = strtoul(text, NULL, 10);
	snprintf(pmu->name, sizeof(pmu->name), "%.*s", (int)sizeof(pmu->name) - 1, name);
	return true;
}

int kcost_pmus_find(struct kcost_pmu pmus[KCOST_MAX_PMUS])
{
	KCOST_AUTO_FREE struct dirent **entries = NULL;
	int devices = scandir(KCOST_PMU_FOLDER, &entries, NULL, alphasort);
	int count = 0;

	if (devices < 0) {
		/* Without sysfs, only opening an event can tell. */
		pmus[0] = (struct kcost_pmu){ .name = "cpu", .type = PERF_TYPE_RAW };
		return 1;
	}
	for (int i = 0; i < devices; i++) {
		if (count < KCOST_MAX_PMUS && entries[i]->d_name[0] != '.')
			count += read_core_pmu(entries[i]->d_name, &pmus[count]);
		free(entries[i]);
	}
	for (int i = 0; i < count; i++)
		pmus[i].hybrid = count > 1;
	if (!count)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "this machine has no hardware counters (PMU), like most virtual "
				  "machines; use bare metal or a guest with a virtual PMU");
	return count;
}

int kcost_pmu_of_cpu(int cpu, struct kcost_pmu *pmu)
{
	struct kcost_pmu pmus[KCOST_MAX_PMUS];
	int count = kcost_pmus_find(pmus);

	KCOST_TRY(count);
	for (int i = 0; i < count; i++) {
		if (!pmus[i].hybrid || CPU_ISSET(cpu, &pmus[i].cpus)) {
			*pmu = pmus[i];
			return 0;
		}
	}
	return kcost_fail(KCOST_UNAVAILABLE, "no PMU counts on CPU %d; choose another CPU", cpu);
}
