// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Loads the embedded probes. libbpf turns them into a loader program, which the kernel runs: CO-RE
 * then happens against the kernel's own copy of its BTF, and we never read those megabytes.
 */
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <bpf/libbpf.h>
#include <bpf/skel_internal.h>

#include "lib/error.h"
#include "lib/probes_parts.h"
#include "lib/scope.h"

#include "bpf/probes.skel.h"

#define MAPS_MAX 8

/* The loader's argument: a description of each map, then of each program, in the object's order. */
struct loader_call {
	struct bpf_loader_ctx header;
	struct bpf_map_desc slots[MAPS_MAX + KCOST_PROGRAMS_MAX];
};

static bool kernel_shows_btf(void)
{
	return access("/sys/kernel/btf/vmlinux", F_OK) == 0;
}

static bool has_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	const uint64_t both = 1ULL << CAP_BPF | 1ULL << CAP_PERFMON;
	uint64_t effective;

	syscall(SYS_capget, &header, sets);
	effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	return (effective & both) == both || effective & 1ULL << CAP_SYS_ADMIN;
}

int kcost_probes_fail(const char *action, int error)
{
	if (!has_capabilities())
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the probes need CAP_BPF and CAP_PERFMON; run kcost with sudo");
	if (error == EPERM)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"a container or security policy withholds CAP_BPF and CAP_PERFMON or "
			"bpf(2) from the probes; run kcost with sudo on the host");
	if (error == EMFILE)
		return kcost_fail(KCOST_UNAVAILABLE, "the probes ran out of file descriptors; "
						     "raise the limit with ulimit -n 256");
	if (error == ENOSYS)
		return kcost_fail(
			KCOST_UNAVAILABLE,
			"the kernel has no bpf(2); boot one built with CONFIG_BPF_SYSCALL");
	if (error != ENOMEM && !kernel_shows_btf())
		return kcost_fail(KCOST_UNAVAILABLE, "the probes need the kernel's BTF; "
						     "boot one built with CONFIG_DEBUG_INFO_BTF");
	return kcost_fail(KCOST_UNAVAILABLE,
			  "the kernel refused to %s (%s); the probes need Linux 6.1 or later with "
			  "CONFIG_BPF_EVENTS, and no lockdown or security policy against BPF",
			  action, strerror(error));
}

static size_t tree_records(const struct kcost_probes *probes)
{
	return probes->trees.count * probes->trees.records_each;
}

/* The first thread slot has one too, so that calibration pays for the breakdown as a tree does. */
static size_t all_tables(const struct kcost_probes *probes)
{
	return tree_records(probes) + 1;
}

static size_t all_records(const struct kcost_probes *probes)
{
	return tree_records(probes) + probes->threads.count;
}

static void configure(const struct kcost_probes *probes, struct probes_bpf *skeleton)
{
	bpf_map__set_max_entries(skeleton->maps.kcost_records, all_records(probes));
	if (probes->flags & KCOST_PROBES_BREAKDOWN) {
		skeleton->rodata->with_breakdown = true;
		bpf_map__set_max_entries(skeleton->maps.kcost_tables, all_tables(probes));
	}
}

static struct bpf_prog_desc *programs_of(struct loader_call *call,
					 const struct probes_bpf *skeleton)
{
	return (struct bpf_prog_desc *)&call->slots[skeleton->skeleton->map_cnt];
}

static int run_loader(struct probes_bpf *skeleton, struct loader_call *call)
{
	LIBBPF_OPTS(gen_loader_opts, loader);
	struct bpf_load_and_run_opts run = { .ctx = &call->header };
	struct bpf_prog_desc *end = programs_of(call, skeleton) + skeleton->skeleton->prog_cnt;
	int error = bpf_object__gen_loader(skeleton->obj, &loader);

	if (!error)
		error = bpf_object__load(skeleton->obj);
	if (error)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "libbpf cannot prepare the probes (%s); rebuild kcost against it",
				  strerror(-error));
	call->header.sz = (char *)end - (char *)call;
	run.data = loader.data;
	run.data_sz = loader.data_sz;
	run.insns = loader.insns;
	run.insns_sz = loader.insns_sz;
	error = bpf_load_and_run(&run);
	return error ? kcost_probes_fail("load the probes", -error) : 0;
}

static void keep_programs(struct kcost_probes *probes, const struct probes_bpf *skeleton,
			  struct loader_call *call)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, skeleton->obj)
	{
		size_t i = probes->program_count++;

		snprintf(probes->programs[i].name, sizeof(probes->programs[i].name), "%s",
			 bpf_program__name(program));
		probes->programs[i].fd = programs_of(call, skeleton)[i].prog_fd;
	}
}

static void *map_shared(int fd, size_t size)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return address == MAP_FAILED ? NULL : address;
}

/* A mapping keeps its map alive, so only the marks need their descriptor. */
static int keep_maps(struct kcost_probes *probes, const struct probes_bpf *skeleton,
		     const struct loader_call *call)
{
	bool breakdown = probes->flags & KCOST_PROBES_BREAKDOWN;
	const struct bpf_map_desc *loaded = call->slots;
	struct bpf_map *map;

	bpf_object__for_each_map(map, skeleton->obj)
	{
		KCOST_AUTO_FD int fd = (loaded++)->map_fd;

		if (map == skeleton->maps.kcost_marks)
			probes->marks_fd = kcost_take_fd(&fd);
		else if (map == skeleton->maps.bss)
			probes->globals = map_shared(fd, sizeof(*probes->globals));
		else if (map == skeleton->maps.kcost_records)
			probes->records =
				map_shared(fd, all_records(probes) * sizeof(*probes->records));
		else if (map == skeleton->maps.kcost_tables && breakdown)
			probes->tables =
				map_shared(fd, all_tables(probes) * sizeof(*probes->tables));
	}
	if (!probes->globals || !probes->records || (breakdown && !probes->tables))
		return kcost_probes_fail("map the probes' records", errno);
	return 0;
}

static void destroy_skeleton(struct probes_bpf **skeleton)
{
	probes_bpf__destroy(*skeleton);
}

int kcost_probes_load(struct kcost_probes *probes)
{
	KCOST_CLEANUP(destroy_skeleton) struct probes_bpf *skeleton = probes_bpf__open();
	struct loader_call call = { 0 };

	_Static_assert(sizeof(skeleton->maps) <= MAPS_MAX * sizeof(void *), "raise MAPS_MAX");
	_Static_assert(sizeof(skeleton->progs) <= KCOST_PROGRAMS_MAX * sizeof(void *),
		       "a loader takes no more programs");
	_Static_assert(sizeof(*skeleton->bss) == sizeof(*probes->globals),
		       "add it to kcost_globals");
	if (!skeleton)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "libbpf cannot open the probes (%m); rebuild kcost against it");
	configure(probes, skeleton);
	KCOST_TRY(run_loader(skeleton, &call));
	keep_programs(probes, skeleton, &call);
	return keep_maps(probes, skeleton, &call);
}

void kcost_probes_unload(struct kcost_probes *probes)
{
	while (probes->program_count)
		close(probes->programs[--probes->program_count].fd);
	kcost_close_fd(&probes->marks_fd);
	if (probes->globals)
		munmap(probes->globals, sizeof(*probes->globals));
	if (probes->records)
		munmap(probes->records, all_records(probes) * sizeof(*probes->records));
	if (probes->tables)
		munmap(probes->tables, all_tables(probes) * sizeof(*probes->tables));
}

int kcost_probes_program(const struct kcost_probes *probes, const char *name)
{
	for (size_t i = 0; i < probes->program_count; i++)
		if (!strcmp(probes->programs[i].name, name))
			return probes->programs[i].fd;
	return -1;
}
