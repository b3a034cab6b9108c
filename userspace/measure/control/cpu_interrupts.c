// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/cpu_interrupts.h"

#include <glib.h>
#include <stdlib.h>

#include "lib/error.h"

/* TLB shootdowns are listed under CAL as well. The others are no interrupts of one CPU. */
static const char *const not_counted[] = { "TLB", "MCP", "RTR", "PMI", "ERR", "Err", "MIS", NULL };

/* Offline CPUs have no column. */
static int column_of(const char *header, int cpu)
{
	int column = 0;

	for (const char *name = header; (name = strstr(name, "CPU")); column++) {
		name += strlen("CPU");
		if (strtol(name, NULL, 10) == cpu)
			return column;
	}
	return -1;
}

static void add_line(char *line, int column, struct cpu_interrupts *counts)
{
	char *rest = strchr(line, ':');
	uint32_t count = 0;

	if (!rest)
		return;
	*rest++ = '\0';
	if (g_strv_contains(not_counted, g_strstrip(line)))
		return;
	for (int i = 0; i <= column; i++)
		count = strtoul(rest, &rest, 10);
	counts->total += count;
	if (!strcmp(line, "NMI")) {
		counts->nmis = count;
		counts->has_nmis = true;
	}
}

bool cpu_interrupts_parse(const char *text, int cpu, struct cpu_interrupts *counts)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	int column = lines[0] ? column_of(lines[0], cpu) : -1;

	*counts = (struct cpu_interrupts){ 0 };
	if (column < 0)
		return false;
	for (char **line = lines + 1; *line; line++)
		add_line(*line, column, counts);
	return true;
}

int cpu_interrupts_read(int cpu, struct cpu_interrupts *counts)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/interrupts", &text, NULL, NULL) ||
	    !cpu_interrupts_parse(text, cpu, counts))
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"nothing counts the interrupts of CPU %d: there are no probes, and "
			"/proc/interrupts does not show it, as in many containers; run as "
			"root on the host",
			cpu);
	return 0;
}
