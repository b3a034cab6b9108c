// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "tests/unit/fake_pmu.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <stdarg.h>

#include "lib/group.h"
#include "lib/known_work.h"
#include "lib/machine.h"
#include "lib/perf.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define LITTLE_TYPE 10
#define LITTLE_CPU 2
#define MSR_TYPE 77
#define CONDITIONAL_BRANCHES 0x1c4 /* on Skylake */
#define INTERRUPTS_RECEIVED 0x1cb
#define MAX_FD 1024

struct fake_pmu fake;

/* By the leader's descriptor; size 0 where that is not one of ours. */
static struct fake_group {
	struct kcost_counts counts;
	uint64_t configs[KCOST_GROUP_MAX];
	uint32_t pmu_type;
} groups[MAX_FD];
static char *root;
static int paranoid;

__typeof__(kcost_perf_open) __real_kcost_perf_open, __wrap_kcost_perf_open;
__typeof__(kcost_perf_read) __real_kcost_perf_read, __wrap_kcost_perf_read;
__typeof__(kcost_perf_enable) __real_kcost_perf_enable, __wrap_kcost_perf_enable;
__typeof__(kcost_known_loop) __wrap_kcost_known_loop;
__typeof__(kcost_mixed_work) __wrap_kcost_mixed_work;
__typeof__(kcost_machine_is_guest) __wrap_kcost_machine_is_guest;
__typeof__(open) __real_open, __wrap_open;
__typeof__(scandir) __real_scandir, __wrap_scandir;
__typeof__(sched_setaffinity) __wrap_sched_setaffinity;

static char *redirect(const char *path)
{
	bool faked = root && (g_str_has_prefix(path, KCOST_PMU_FOLDER) || !strcmp(path, PARANOID));

	return g_strconcat(faked ? root : "", path, NULL);
}

int __wrap_open(const char *path, int flags, ...)
{
	g_autofree char *real = redirect(path);

	return __real_open(real, flags, 0600);
}

int __wrap_scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
		   int (*compare)(const struct dirent **, const struct dirent **))
{
	g_autofree char *real = redirect(path);

	return __real_scandir(real, entries, keep, compare);
}

int __wrap_sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus)
{
	(void)pid;
	fake.core = CPU_ISSET_S(LITTLE_CPU, size, cpus) && !CPU_ISSET_S(0, size, cpus) ? FAKE_LITTLE
										       : FAKE_BIG;
	return 0;
}

bool __wrap_kcost_machine_is_guest(void)
{
	return fake.guest;
}

static void put(const char *path, const char *text)
{
	g_autofree char *real = redirect(path);
	g_autofree char *folder = g_path_get_dirname(real);

	g_mkdir_with_parents(folder, 0700);
	g_file_set_contents_full(real, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void fake_no_pmu(void)
{
	g_autofree char *type = redirect(KCOST_PMU_FOLDER "/cpu/type");

	unlink(type);
}

void fake_hybrid(void)
{
	fake_no_pmu();
	put(KCOST_PMU_FOLDER "/cpu_core/type", "4\n");
	put(KCOST_PMU_FOLDER "/cpu_core/cpus", "0-1\n");
	put(KCOST_PMU_FOLDER "/cpu_atom/type", G_STRINGIFY(LITTLE_TYPE) "\n");
	put(KCOST_PMU_FOLDER "/cpu_atom/cpus", "2-3,6\n");
}

void fake_smi_counter(void)
{
	put(KCOST_PMU_FOLDER "/msr/type", G_STRINGIFY(MSR_TYPE) "\n");
	put(KCOST_PMU_FOLDER "/msr/events/smi", "event=0x04\n");
	put(KCOST_PMU_FOLDER "/cpu/freeze_on_smi", "1\n");
}

void fake_paranoid(int level)
{
	g_autofree char *text = g_strdup_printf("%d\n", level);

	paranoid = level;
	put(PARANOID, text);
}

int fake_start(void **state)
{
	(void)state;
	fake = (struct fake_pmu){ .counters = 16,
				  .backed = KCOST_GROUP_MAX,
				  .dead = FAKE_NO_EVENT,
				  .unsupported = FAKE_NO_EVENT,
				  .instructions_a_turn = 2 };
	root = g_dir_make_tmp("kcost-pmu-XXXXXX", NULL);
	put(KCOST_PMU_FOLDER "/cpu/type", "4\n");
	put(KCOST_PMU_FOLDER "/uncore_imc/type", "12\n");
	put(KCOST_PMU_FOLDER "/uncore_imc/cpumask", "0\n");
	fake_paranoid(1);
	return !root;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int fake_stop(void **state)
{
	g_autofree char *folder = g_steal_pointer(&root);

	(void)state;
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static int refusal(const struct perf_event_attr *attr, int leader)
{
	uint32_t pmu_type = attr->config >> 32;

	if (fake.seccomp)
		return EPERM;
	if (paranoid > 2 || (paranoid == 2 && !attr->exclude_kernel))
		return EACCES;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return 0;
	if (attr->config == fake.unsupported ||
	    (pmu_type && pmu_type != PERF_TYPE_RAW && pmu_type != LITTLE_TYPE))
		return ENOENT;
	return leader >= 0 && (int)groups[leader].counts.size > fake.counters ? EINVAL : 0;
}

int __wrap_kcost_perf_open(const struct perf_event_attr *attr, pid_t pid, int leader)
{
	bool software = attr->type == PERF_TYPE_SOFTWARE;
	struct fake_group *group;
	int fd;

	if ((errno = refusal(attr, leader)))
		return -1;
	fd = software ? __real_kcost_perf_open(attr, pid, leader)
		      : __real_open("/dev/null", O_RDONLY);
	if (fd < 0)
		return fd;
	g_assert(fd < MAX_FD);
	groups[fd] = (struct fake_group){ .pmu_type = attr->config >> 32 ? attr->config >> 32
									 : attr->type };
	group = &groups[leader < 0 ? fd : leader];
	fake.tickless &= !attr->sample_period;
	if (!software)
		group->configs[group->counts.size++] =
			attr->type == PERF_TYPE_HW_CACHE ? attr->config | 1 << 24 : attr->config;
	return fd;
}

ssize_t __wrap_kcost_perf_read(int fd, void *buffer, size_t size)
{
	if (!groups[fd].counts.size)
		return __real_kcost_perf_read(fd, buffer, size);
	if (fake.torn_reads && fake.torn_reads--) {
		errno = ECHILD;
		return -1;
	}
	memcpy(buffer, &groups[fd].counts, size);
	return size;
}

int __wrap_kcost_perf_enable(int leader)
{
	return groups[leader].counts.size ? 0 : __real_kcost_perf_enable(leader);
}

static uint64_t rate(uint32_t config)
{
	if (config == fake.dead || (config == INTERRUPTS_RECEIVED && fake.tickless))
		return 0;
	if (config == PERF_COUNT_HW_INSTRUCTIONS)
		return fake.instructions_a_turn;
	if (config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS || config == CONDITIONAL_BRANCHES)
		return 1;
	return FAKE_OTHER_RATE;
}

static uint64_t turns_on_the_pmu(const struct fake_group *group, uint64_t turns)
{
	if (group->pmu_type == MSR_TYPE)
		return turns;
	if ((int)group->counts.size > fake.counters ||
	    (group->pmu_type == LITTLE_TYPE) != (fake.core == FAKE_LITTLE))
		return 0;
	return fake.multiplexing ? turns / 2 : turns;
}

void fake_work(uint64_t turns)
{
	for (struct fake_group *group = groups; group < groups + MAX_FD; group++) {
		uint64_t counted = turns_on_the_pmu(group, turns);

		group->counts.enabled_ns += turns;
		group->counts.running_ns += counted;
		for (size_t i = 0; i < MIN(group->counts.size, (size_t)fake.backed); i++)
			group->counts.values[i] += group->pmu_type == MSR_TYPE
							   ? fake.smis
							   : counted * rate(group->configs[i]);
	}
	fake.smis = 0;
}

void __wrap_kcost_known_loop(uint64_t turns)
{
	fake_work(turns);
}

void __wrap_kcost_mixed_work(void)
{
	fake_work(1000);
}
