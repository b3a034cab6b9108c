// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Reading a counter with no syscall, against an rdpmc that traps and is emulated. */
#include <linux/perf_event.h>
#include <signal.h>

#include "lib/group.h"
#include "tests/unit/watched.h"

#ifdef __x86_64__
static struct perf_event_mmap_page page;
static volatile int traps;

/* A 48-bit counter that stands at -10. During the first read the kernel moves the event. */
static void emulate_rdpmc(int signal, siginfo_t *details, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal, (void)details;
	registers[REG_RAX] = registers[REG_RCX] == 2 ? 0xfffffff6 : 0;
	registers[REG_RDX] = 0xffff;
	registers[REG_RIP] += 2;
	if (!traps++) {
		page.lock += 2;
		page.index = 3;
		page.offset = 1000;
	}
}
#endif

static void rdpmc_is_sign_extended_and_retried_when_the_event_moves(void **state)
{
	(void)state;
#ifdef __x86_64__
	struct sigaction emulator = { .sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO },
			 usual;
	struct kcost_group group = { .size = 1, .pages = { &page } };
	struct kcost_counts counts;
	bool peeked;

	page = (struct perf_event_mmap_page){ .cap_user_rdpmc = 1, .pmc_width = 48 };
	assert_false(kcost_group_peek(&group, &counts));
	page.index = 1;
	sigaction(SIGSEGV, &emulator, &usual);
	peeked = kcost_group_peek(&group, &counts);
	sigaction(SIGSEGV, &usual, NULL);
	if (!traps)
		skip_because("rdpmc is always allowed here, so it cannot be emulated");
	assert_true(peeked);
	assert_int_equal(counts.values[0], 990);
#else
	skip_because("this uses rdpmc");
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rdpmc_is_sign_extended_and_retried_when_the_event_moves),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
