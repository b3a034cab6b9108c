// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Hosts on which the probes load in part or not at all, and what they leave behind. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <bpf/bpf.h>
#include <glib.h>

#include "lib/probes_parts.h"
#include "lib/scope.h"
#include "tests/unit/watched.h"

#define NOBODY 65534

static const char *hidden_tracepoint;

/* Stands in front of libbpf's, to play a kernel that lacks one tracepoint. */
int bpf_raw_tracepoint_open(const char *name, int prog_fd)
{
	int (*real)(const char *, int) = dlsym(RTLD_NEXT, "bpf_raw_tracepoint_open");
	bool hidden = name && hidden_tracepoint && !strcmp(name, hidden_tracepoint);

	return real(hidden ? "no_such_tracepoint" : name, prog_fd);
}

static void expect_refusal(const char *cause, const char *remedy)
{
	struct kcost_probes *probes;

	assert_int_equal(kcost_probes_acquire(0, &probes), KCOST_UNAVAILABLE);
	if (!strstr(kcost_error(), cause) || !strstr(kcost_error(), remedy))
		fail_msg("%s", kcost_error());
}

static void load_as_nobody(void)
{
	assert_int_equal(setuid(NOBODY), 0);
	expect_refusal("CAP_BPF and CAP_PERFMON", "sudo");
}

static void an_ordinary_user_is_told_what_is_needed(void **state)
{
	(void)state;
	need_privilege();
	in_child(load_as_nobody);
}

static void keep_only(uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[] = { { capabilities, capabilities },
						 { capabilities >> 32, capabilities >> 32 } };

	assert_int_equal(syscall(SYS_capset, &header, sets), 0);
}

static void load_with_least_privilege(void)
{
	struct kcost_probes *probes;

	keep_only(1ULL << CAP_BPF | 1ULL << CAP_PERFMON);
	assert_ok(kcost_probes_acquire(0, &probes));
	assert_true(TALLY(count_work(probes, "syscalls", 1000, 0), SYSCALLS) > 1000);
	kcost_probes_release(probes);
	keep_only(1ULL << CAP_BPF);
	expect_refusal("need CAP_BPF and CAP_PERFMON", "sudo");
}

static void two_capabilities_are_enough_and_one_is_not(void **state)
{
	(void)state;
	need_privilege();
	in_child(load_with_least_privilege);
}

static void make_bpf_fail(int error)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { KCOST_COUNT(rules), rules };

	assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

static void load_without_btf(void)
{
	struct kcost_probes *probes;

	assert_int_equal(unshare(CLONE_NEWNS), 0);
	assert_int_equal(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("none", "/sys/kernel/btf", "tmpfs", 0, NULL), 0);
	/* The kernel uses its own copy, so a container that hides the file loses nothing. */
	assert_ok(kcost_probes_acquire(0, &probes));
	kcost_probes_release(probes);
	make_bpf_fail(EINVAL);
	expect_refusal("the kernel's BTF", "CONFIG_DEBUG_INFO_BTF");
}

static void a_kernel_without_btf_is_named_as_the_cause(void **state)
{
	(void)state;
	need_privilege();
	in_child(load_without_btf);
}

static void load_without_a_tracepoint(void)
{
	struct kcost_probes *probes;

	hidden_tracepoint = "irq_handler_entry";
	assert_ok(kcost_probes_acquire(0, &probes));
	assert_non_null(strstr(kcost_probes_why_absent(probes, KCOST_TALLY_IRQS),
			       "no irq_handler_entry tracepoint; "));
	assert_non_null(kcost_probes_why_absent(probes, KCOST_TALLY_IRQ_NS));
	assert_null(kcost_probes_why_absent(probes, KCOST_TALLY_SOFTIRQ_NS));
	assert_null(kcost_probes_why_absent(probes, KCOST_TALLY_SYSCALLS));
	assert_true(TALLY(count_work(probes, "syscalls", 1000, 0), SYSCALLS) > 1000);
}

static void a_missing_tracepoint_costs_only_its_columns(void **state)
{
	(void)state;
	need_probes();
	in_child(load_without_a_tracepoint);
}

static void load_without_a_vector(void)
{
	struct kcost_probes *probes;

	hidden_tracepoint = "irq_work_entry";
	assert_ok(kcost_probes_acquire(0, &probes));
	assert_non_null(kcost_probes_why_absent(probes, KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_WORK));
	assert_null(kcost_probes_why_absent(probes, KCOST_TALLY_IRQS));
}

static void a_missing_vector_costs_only_its_kind(void **state)
{
	(void)state;
	need_field(KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_WORK);
	in_child(load_without_a_vector);
}

static int open_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

static void load_with_few_descriptors(void)
{
	int before = open_descriptors();

	/* These run out at the first map, among the programs and among the links. */
	for (rlim_t spare = 0; spare <= 30; spare += 15) {
		struct rlimit limit;

		getrlimit(RLIMIT_NOFILE, &limit);
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before + spare, limit.rlim_max });
		expect_refusal("descriptors", "ulimit -n");
		setrlimit(RLIMIT_NOFILE, &limit);
		assert_int_equal(open_descriptors(), before);
	}
}

static void a_low_descriptor_limit_is_named_and_leaks_nothing(void **state)
{
	need_probes();
	release_probes(state);
	in_child(load_with_few_descriptors);
}

static void load_with_standard_streams_closed(void)
{
	struct kcost_probes *probes;

	close_range(0, 2, 0);
	assert_ok(kcost_probes_acquire(0, &probes));
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		assert_int_equal(close(fd), -1);
}

static void closed_standard_streams_stay_closed(void **state)
{
	(void)state;
	need_probes();
	in_child(load_with_standard_streams_closed);
}

static void link_ids(const struct kcost_probes *probes, __u32 ids[KCOST_LINKS_MAX])
{
	assert_true(probes->link_count > 0);
	for (size_t i = 0; i < probes->link_count; i++) {
		struct bpf_link_info info = { 0 };
		__u32 size = sizeof(info);

		assert_int_equal(bpf_obj_get_info_by_fd(probes->links[i], &info, &size), 0);
		ids[i] = info.id;
	}
}

static size_t still_attached(const __u32 ids[KCOST_LINKS_MAX])
{
	size_t count = 0;

	for (size_t i = 0; i < KCOST_LINKS_MAX && ids[i]; i++) {
		KCOST_AUTO_FD int link = bpf_link_get_fd_by_id(ids[i]);

		count += link >= 0;
	}
	return count;
}

static void the_last_holder_detaches_everything(void **state)
{
	struct kcost_probes *first, *second;
	__u32 ids[KCOST_LINKS_MAX] = { 0 };
	struct kcost_watch *watch;
	struct work survivor;
	int before;

	need_privilege();
	release_probes(state);
	before = open_descriptors();
	assert_ok(kcost_probes_acquire(0, &first));
	assert_ok(kcost_probes_acquire(0, &second));
	assert_ptr_equal(first, second);
	link_ids(first, ids);
	for (int i = 0; i < (emulated() ? 10 : 5000); i++) {
		assert_ok(kcost_watch_thread(first, &watch));
		kcost_watch_close(watch);
	}
	survivor = hold_work("naps", FOREVER, 1000);
	watch_work(&survivor, first, KCOST_WATCH_FROM_EXEC);
	release_work(&survivor);
	await_syscalls(survivor.watch, 1);
	kcost_probes_release(first);
	kcost_probes_release(second);
	assert_true(still_attached(ids) > 0);
	kcost_watch_close(KCOST_TAKE(survivor.watch));
	assert_int_equal(still_attached(ids), 0);
	assert_int_equal(open_descriptors(), before);
	kill_work(&survivor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ordinary_user_is_told_what_is_needed),
		cmocka_unit_test(two_capabilities_are_enough_and_one_is_not),
		cmocka_unit_test(a_kernel_without_btf_is_named_as_the_cause),
		cmocka_unit_test(a_missing_tracepoint_costs_only_its_columns),
		cmocka_unit_test(a_missing_vector_costs_only_its_kind),
		cmocka_unit_test(a_low_descriptor_limit_is_named_and_leaks_nothing),
		cmocka_unit_test(closed_standard_streams_stay_closed),
		cmocka_unit_test(the_last_holder_detaches_everything),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
