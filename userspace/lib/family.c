// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/family.h"

#include <dirent.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/files.h"
#include "lib/scope.h"

#define SETTLE_US 200
#define MAX_PROCESSES 1024
/* In /proc/PID/stat, cminflt is the ninth field after the command's name. */
#define FIELDS_TO_REAPED_FAULTS 9

static bool add_process(pid_t pid, struct kcost_family *family);

static bool add_reaped(pid_t pid, struct kcost_family *family)
{
	char stat[1024];
	const char *field;

	kcost_read_text(stat, sizeof(stat), "/proc/%d/stat", pid);
	field = strrchr(stat, ')');
	for (int i = 0; field && i < FIELDS_TO_REAPED_FAULTS; i++)
		field = strchr(field + 1, ' ');
	if (field)
		family->reaped_faults += strtoull(field, NULL, 10);
	return field;
}

static bool add_children(pid_t pid, const char *thread, struct kcost_family *family)
{
	char list[4096], *next = list;
	pid_t child;

	if (!kcost_read_text(list, sizeof(list), "/proc/%d/task/%s/children", pid, thread) ||
	    strlen(list) == sizeof(list) - 1)
		return false;
	while ((child = strtol(next, &next, 10)) > 0)
		if (!add_process(child, family))
			return false;
	return true;
}

static bool add_process(pid_t pid, struct kcost_family *family)
{
	struct dirent *thread;
	bool complete = true;
	clockid_t clock;
	char path[64];
	DIR *threads;

	if (++family->processes > MAX_PROCESSES || clock_getcpuclockid(pid, &clock) ||
	    !add_reaped(pid, family))
		return false;
	family->cpu_ns += kcost_clock_ns(clock);
	family->pid_sum += pid;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return false;
	while (complete && (thread = readdir(threads)))
		complete = thread->d_name[0] == '.' || add_children(pid, thread->d_name, family);
	closedir(threads);
	return complete;
}

/* Inside a PID namespace, /proc may still be that of the outside. */
static bool proc_is_ours(void)
{
	char self[32];

	kcost_read_text(self, sizeof(self), "/proc/self/stat");
	return strtol(self, NULL, 10) == getpid();
}

void kcost_family_sample(pid_t pid, struct kcost_family *family)
{
	*family = (struct kcost_family){ 0 };
	usleep(SETTLE_US);
	family->complete = proc_is_ours() && add_process(pid, family);
}
