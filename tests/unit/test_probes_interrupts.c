// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The probes' interrupts against /proc/interrupts, and the mode that they say was hit. */
#include <ctype.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <net/if.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <glib.h>

#include "lib/scope.h"
#include "tests/unit/watched.h"

#define BY_KIND(sum, kind) ((sum).value[KCOST_TALLY_IRQS_BY_KIND + (kind)])
#define ENOUGH 20

struct listed {
	uint64_t by_kind[KCOST_IRQ_KINDS];
};

static int kind_of(const char *label)
{
	static const char *const labels[KCOST_IRQ_KINDS] = {
		[KCOST_IRQ_DEVICE] = "",
		[KCOST_IRQ_TIMER] = "LOC:",
		[KCOST_IRQ_RESCHEDULE] = "RES:",
		[KCOST_IRQ_CALL_FUNCTION] = "CAL:",
		[KCOST_IRQ_WORK] = "IWI:",
		[KCOST_IRQ_NMI] = "NMI:",
		[KCOST_IRQ_OTHER] = "TRM:THR:DFR:SPU:PLT:",
	};

	if (isdigit(*label) || g_str_has_prefix(label, "IPI"))
		return KCOST_IRQ_DEVICE;
	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++)
		if (strstr(labels[kind], label))
			return kind;
	return -1;
}

static struct listed parse_listing(char *text, int cpu)
{
	g_autofree char *heading = g_strdup_printf("CPU%d ", cpu);
	struct listed listed = { 0 };
	char *line = strsep(&text, "\n"), *own = strstr(line, heading);
	int column = 0;

	assert_non_null(own);
	for (char *at = line; (at = strstr(at, "CPU")) < own; at++)
		column++;
	while ((line = strsep(&text, "\n")) && *line) {
		char *rest;
		int kind = kind_of(strtok_r(line, " ", &rest));
		uint64_t count = 0;

		for (int i = 0; i <= column; i++)
			count = strtoull(rest, &rest, 10);
		if (kind >= 0)
			listed.by_kind[kind] += count;
	}
	return listed;
}

static struct listed read_listing(int cpu)
{
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents("/proc/interrupts", &text, NULL, NULL));
	return parse_listing(text, cpu);
}

/* A thread on another CPU that keeps sending the test's thread both kinds of IPI. */
static struct {
	pthread_t thread, target;
	int cpu;
	atomic_bool running;
} pest;

static void *pester(void *unused)
{
	pin_to(pest.cpu);
	syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
	while (pest.running) {
		usleep(emulated() ? 3000 : 200);
		syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
		usleep(emulated() ? 3000 : 200);
		pthread_kill(pest.target, SIGUSR1);
	}
	return unused;
}

static void ignore(int signal)
{
	(void)signal;
}

static int start_pest(void)
{
	int cpus[2];

	need_two_cpus(cpus);
	signal(SIGUSR1, ignore);
	pin_to(cpus[0]);
	pest.cpu = cpus[1];
	pest.target = pthread_self();
	pest.running = true;
	assert_int_equal(pthread_create(&pest.thread, NULL, pester, NULL), 0);
	return cpus[0];
}

static int stop_pest(void **state)
{
	if (atomic_exchange(&pest.running, false))
		pthread_join(pest.thread, NULL);
	return unpin(state);
}

/* /proc/interrupts is the CPU's, so it is a lower bound only if the spinner kept that CPU. */
static void bracket_window(const struct kcost_watch *watch, int cpu, struct listed *bracketed)
{
	struct listed outer_begin = read_listing(cpu), inner_begin, inner_end, outer_end;
	struct kcost_tally_sum begin = snapshot(watch), window;

	inner_begin = read_listing(cpu);
	spin_for(MILLISECOND);
	inner_end = read_listing(cpu);
	window = since(watch, &begin);
	outer_end = read_listing(cpu);
	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++) {
		uint64_t least = inner_end.by_kind[kind] - inner_begin.by_kind[kind];
		uint64_t most = outer_end.by_kind[kind] - outer_begin.by_kind[kind];

		if (TALLY(window, SWITCHES_VOLUNTARY) || TALLY(window, SWITCHES_INVOLUNTARY))
			least = 0;
		if (BY_KIND(window, kind) < least || BY_KIND(window, kind) > most)
			fail_msg("%lu %s interrupts, not %lu to %lu", BY_KIND(window, kind),
				 kcost_irq_kind_name(kind), least, most);
		bracketed->by_kind[kind] += least;
	}
}

static void bracket_until_enough(int cpu, const enum kcost_irq_kind *kinds, size_t count)
{
	struct listed bracketed = { 0 };
	struct kcost_watch *watch;
	struct kcost_tally_sum sum;
	int windows = 0;

	assert_ok(kcost_watch_thread(need_probes(), &watch));
	for (size_t i = 0; i < count; i++) {
		while (bracketed.by_kind[kinds[i]] < ENOUGH) {
			assert_true(windows++ < 20000);
			bracket_window(watch, cpu, &bracketed);
		}
	}
	sum = snapshot(watch);
	kcost_watch_close(watch);
	if (!kcost_probes_why_absent(need_probes(), KCOST_TALLY_IRQ_NS))
		assert_in_range(TALLY(sum, IRQ_NS), 1, TALLY(sum, CPU_NS));
}

/* The tick, unless whoever runs us has set up another source and names it in KCOST_IRQ_KIND. */
static enum kcost_irq_kind steady_kind(void)
{
	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++)
		if (!g_strcmp0(getenv("KCOST_IRQ_KIND"), kcost_irq_kind_name(kind)))
			return kind;
	return kcost_probes_why_absent(need_probes(), KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_TIMER)
		       ? KCOST_IRQ_DEVICE
		       : KCOST_IRQ_TIMER;
}

static void a_steady_source_lies_within_the_brackets(void **state)
{
	enum kcost_irq_kind kind = steady_kind();
	int cpu = sched_getcpu();

	(void)state;
	pin_to(cpu);
	bracket_until_enough(cpu, &kind, 1);
}

static void ipis_lie_within_the_brackets(void **state)
{
	const enum kcost_irq_kind ipis[] = { KCOST_IRQ_RESCHEDULE, KCOST_IRQ_CALL_FUNCTION };

	(void)state;
	need_field(KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_RESCHEDULE);
	bracket_until_enough(start_pest(), ipis, KCOST_COUNT(ipis));
}

static void stay_in_user_mode(void)
{
	spin_for(MILLISECOND);
}

static void stay_in_the_kernel(void)
{
	static char buffer[1 << 20];
	KCOST_AUTO_FD int random = open("/dev/urandom", O_RDONLY);

	assert_true(read(random, buffer, sizeof(buffer)) > 0);
}

/* Handling one interrupt or signal invites the next, so some always hit the other mode. */
static void expect_mode(void (*work)(void), enum kcost_irq_mode mode)
{
	const enum kcost_irq_kind kinds[] = { KCOST_IRQ_TIMER, KCOST_IRQ_RESCHEDULE,
					      KCOST_IRQ_CALL_FUNCTION };
	struct kcost_watch *watch;

	need_field(KCOST_TALLY_IRQS_USER);
	start_pest();
	assert_ok(kcost_watch_thread(need_probes(), &watch));
	for (size_t i = 0; i < KCOST_COUNT(kinds); i++) {
		const volatile __u64 *hits = kcost_watch_view(watch)->records->irqs[kinds[i]];

		for (int turns = 0; hits[mode] < ENOUGH + 2 * hits[!mode]; turns++) {
			if (turns == 5000)
				fail_msg("%s: %llu in the expected mode, %llu in the other",
					 kcost_irq_kind_name(kinds[i]), hits[mode], hits[!mode]);
			work();
		}
	}
	kcost_watch_close(watch);
}

static void a_user_loop_is_interrupted_in_user_mode(void **state)
{
	(void)state;
	expect_mode(stay_in_user_mode, KCOST_IRQ_IN_USER);
}

static void a_long_syscall_is_interrupted_in_the_kernel(void **state)
{
	(void)state;
	expect_mode(stay_in_the_kernel, KCOST_IRQ_IN_KERNEL);
}

/* A datagram over loopback is received in a softirq of its sender's, even under PREEMPT_RT. */
static void send_datagram_in_own_network(void)
{
	struct sockaddr_in self = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) } };
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct kcost_tally_sum begin, window;
	struct kcost_probes *probes;
	struct kcost_watch *watch;
	int udp;

	assert_int_equal(unshare(CLONE_NEWNET), 0);
	udp = socket(AF_INET, SOCK_DGRAM, 0);
	assert_int_equal(ioctl(udp, SIOCSIFFLAGS, &loopback), 0);
	assert_int_equal(bind(udp, (struct sockaddr *)&self, sizeof(self)), 0);
	assert_ok(kcost_probes_acquire(0, &probes));
	assert_ok(kcost_watch_thread(probes, &watch));
	begin = snapshot(watch);
	assert_int_equal(sendto(udp, "", 1, 0, (struct sockaddr *)&self, sizeof(self)), 1);
	window = since(watch, &begin);
	assert_in_range(TALLY(window, SOFTIRQ_NS), 1, TALLY(window, CPU_NS));
}

static void softirqs_are_timed(void **state)
{
	(void)state;
	need_privilege();
	need_field(KCOST_TALLY_SOFTIRQ_NS);
	in_child(send_datagram_in_own_network);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_steady_source_lies_within_the_brackets, unpin),
		cmocka_unit_test_teardown(ipis_lie_within_the_brackets, stop_pest),
		cmocka_unit_test_teardown(a_user_loop_is_interrupted_in_user_mode, stop_pest),
		cmocka_unit_test_teardown(a_long_syscall_is_interrupted_in_the_kernel, stop_pest),
		cmocka_unit_test(softirqs_are_timed),
	};

	cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
	return cmocka_run_group_tests(tests, NULL, release_probes);
}
