// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The parts of the live control that can be checked with no PMU. */
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "lib/group.h"
#include "measure/control/cpu_interrupts.h"
#include "measure/control/injector.h"
#include "measure/control/side_probe.h"
#include "tests/unit/watched.h"

static void one_column_of_proc_interrupts_is_summed(void **state)
{
	static const char text[] = "        CPU0   CPU2  CPU12\n"
				   "  24:      1     10    100   IO-APIC 2-edge 7\n"
				   " NMI:      2     20    200   Non-maskable interrupts\n"
				   " PMI:      2     20    200   Performance monitoring\n"
				   " CAL:      4     40    400   Function call interrupts\n"
				   " TLB:      3     30    300   TLB shootdowns\n"
				   " ERR:      9\n";
	struct cpu_interrupts counts;

	(void)state;
	assert_true(cpu_interrupts_parse(text, 0, &counts));
	assert_int_equal(counts.total, 7);
	assert_true(cpu_interrupts_parse(text, 12, &counts));
	assert_int_equal(counts.total, 700);
	assert_int_equal(counts.nmis, 200);
	assert_false(cpu_interrupts_parse(text, 1, &counts));
	assert_false(cpu_interrupts_parse("", 0, &counts));
}

#ifdef __x86_64__

#define TURNS 5
#define COUNTER 0x40000001
#define REGISTER_VALUE 0x123489abcdefULL
#define SEQUENCE 0x80000007
#define RDPMC_BYTES 2

static bool is_rdpmc(uintptr_t ip)
{
	return !memcmp((void *)ip, "\x0f\x33", RDPMC_BYTES);
}

static bool is_jnz(uintptr_t ip)
{
	return *(unsigned char *)ip == 0x75;
}

static pid_t start_traced(const struct anchored_loop *loop)
{
	static const uint32_t sequence = SEQUENCE;
	pid_t child = fork();
	int status;

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			_exit(2);
		raise(SIGSTOP);

		struct anchor anchor = loop->run(TURNS, COUNTER, &sequence);

		_exit(anchor.value != REGISTER_VALUE || anchor.sequence != SEQUENCE);
	}
	waitpid(child, &status, 0);
	if (!WIFSTOPPED(status))
		skip_because("ptrace is not allowed here");
	return child;
}

static void step(pid_t child, struct user_regs_struct *registers)
{
	int status;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
	waitpid(child, &status, 0);
	assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
	assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, registers), 0);
}

static uint64_t saved_at(const struct user_regs_struct *registers, uint32_t offset)
{
	return *(const uint64_t *)((const char *)registers + offset);
}

/* Up to the read, which this test performs itself, the loop's code must take no branch. */
static void step_over_the_read(pid_t child, const struct anchored_loop *loop,
			       struct user_regs_struct *registers)
{
	int straight = 0;

	do
		step(child, registers);
	while (registers->rip != (uintptr_t)loop->run);
	for (uintptr_t before; !is_rdpmc(before = registers->rip); straight++) {
		step(child, registers);
		/* A hypervisor that emulates cpuid may let the next instruction run too. */
		assert_in_range(registers->rip - before, 1, 4);
	}
	assert_true(straight > 256);
	assert_int_equal(registers->rcx, COUNTER);
	registers->rax = (uint32_t)REGISTER_VALUE;
	registers->rdx = REGISTER_VALUE >> 32;
	registers->rip += RDPMC_BYTES;
	assert_int_equal(registers->rip, loop->after_read);
	assert_int_equal(ptrace(PTRACE_SETREGS, child, NULL, registers), 0);
}

static void check_by_stepping(const struct anchored_loop *loop)
{
	struct loop_progress stepped = { .instructions = 1 }; /* rdpmc itself */
	struct user_regs_struct registers;
	pid_t child = start_traced(loop);
	int status;

	step_over_the_read(child, loop, &registers);
	while (registers.rip != loop->end) {
		struct loop_progress computed =
			anchored_progress(loop, TURNS, saved_at(&registers, anchored_ip_offset),
					  saved_at(&registers, anchored_turns_offset));

		assert_int_equal(computed.instructions, stepped.instructions);
		assert_int_equal(computed.branches, stepped.branches);
		stepped.instructions++;
		stepped.branches += is_jnz(registers.rip);
		step(child, &registers);
	}
	assert_int_equal(stepped.branches, TURNS);
	ptrace(PTRACE_DETACH, child, NULL, NULL);
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
}

static void progress_matches_single_steps(void **state)
{
	(void)state;
	for (int fence = 0; fence < ANCHORED_LOOPS; fence++)
		check_by_stepping(&anchored_loops[fence]);
}

static void skip_rdpmc(int signal, siginfo_t *details, void *context)
{
	greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	(void)details;
	if (!is_rdpmc(*ip))
		_exit(128 + signal);
	*ip += RDPMC_BYTES;
}

static void run_under_injection(const struct anchored_loop *loop, uint64_t turns)
{
	struct sigaction skip = { .sa_sigaction = skip_rdpmc, .sa_flags = SA_SIGINFO }, before;
	struct injection injection = { INJECT_CPU_CLOCK, 5000 };
	struct injector injector = { 0 };
	uint32_t sequence = 0;
	int64_t delivered;

	sigaction(SIGSEGV, &skip, &before);
	assert_ok(injector_start(&injector, injection));
	loop->run(turns, 0, &sequence);
	assert_ok(injector_stop(&injector, injection, &delivered));
	sigaction(SIGSEGV, &before, NULL);
}

/* The thread's clock stands in for the counter. */
static void the_probe_samples_real_interrupts(void **state)
{
	struct kcost_event clock = kcost_event_software("clock", PERF_COUNT_SW_TASK_CLOCK, false);
	const struct anchored_loop *loop = &anchored_loops[0];
	const uint64_t turns = 200000000;
	KCOST_AUTO_GROUP struct kcost_group group = { 0 };
	g_autoptr(side_probe) probe = NULL;
	struct kcost_counts end;

	(void)state;
	need_probes();
	assert_ok(side_probe_open(&probe));
	assert_ok(kcost_group_open(&clock, 1, KCOST_THIS_THREAD, &group));
	assert_ok(side_probe_aim(probe, loop, group.fds[0]));
	run_under_injection(loop, turns);
	assert_ok(kcost_group_read(&group, &end));

	const struct kcost_side_log *log = side_probe_log(probe);
	struct kcost_side_sample before = { .turns_left = turns };

	assert_int_equal(log->taken, KCOST_SIDE_MAX_SAMPLES);
	for (size_t i = 0; i < log->taken; before = log->samples[i++]) {
		const struct kcost_side_sample *sample = &log->samples[i];

		assert_true(sample->ip == loop->after_read || sample->ip == loop->top ||
			    sample->ip == loop->branch);
		assert_in_range(sample->turns_left, 0, before.turns_left);
		assert_in_range(sample->count, before.count + 1, end.values[0]);
	}
	assert_true(before.turns_left < turns);
}

#else

static void progress_matches_single_steps(void **state)
{
	(void)state;
	skip_because("this decodes x86-64; the arm64 guest checks its loop against a PMU");
}

static void the_probe_samples_real_interrupts(void **state)
{
	progress_matches_single_steps(state);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_column_of_proc_interrupts_is_summed),
		cmocka_unit_test(progress_matches_single_steps),
		cmocka_unit_test(the_probe_samples_real_interrupts),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
