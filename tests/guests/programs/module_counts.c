// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Does several kinds of work on the last CPU, and prints as JSON what the module, the probes,
 * rusage and /proc/interrupts each saw of each. The probes watch the main thread alone.
 */
#include <glib.h>
#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "lib/module.h"
#include "lib/probes.h"
#include "pinning.h"

#define SYSCALLS 3000
#define FAULTS 200
#define SLEEPS 25

struct snapshot {
	struct kcost_tally_sum module, probes;
};

static struct kcost_module *module;
static struct kcost_watch *probes_watch;
static unsigned int cpu;
static char *fresh_pages;

static void must(int status)
{
	if (status < 0)
		errx(1, "%s", kcost_error());
}

/* Tries until nothing came between the two sources, so that they can be compared exactly. */
static void take_snapshot(struct snapshot *snapshot)
{
	struct kcost_tally_sum again;

	for (int try = 0; try < 1000; try++) {
		kcost_tally_read(kcost_module_view(module), &snapshot->module);
		kcost_tally_read(kcost_watch_view(probes_watch), &snapshot->probes);
		kcost_tally_read(kcost_module_view(module), &again);
		if (memcmp(again.value, snapshot->module.value, sizeof(again.value)) == 0)
			return;
	}
	errx(1, "the counts never stand still; does reading the clock take a syscall?");
}

static json_t *between(const struct kcost_tally_sum *begin, const struct kcost_tally_sum *end)
{
	const char *names[KCOST_TALLY_FIELDS] = {
		[KCOST_TALLY_SYSCALLS] = "syscalls",
		[KCOST_TALLY_FAULTS_USER] = "faults_user",
		[KCOST_TALLY_SWITCHES_VOLUNTARY] = "switches_voluntary",
		[KCOST_TALLY_SWITCHES_INVOLUNTARY] = "switches_involuntary",
		[KCOST_TALLY_IRQS] = "irqs",
		[KCOST_TALLY_IRQS_USER] = "irqs_user",
		[KCOST_TALLY_USER_RETURNS] = "user_returns",
		[KCOST_TALLY_FORKS] = "forks",
	};
	json_t *counts = json_object();
	struct kcost_tally_sum window;

	for (int kind = 0; kind < KCOST_IRQ_KINDS; kind++)
		names[KCOST_TALLY_IRQS_BY_KIND + kind] = kcost_irq_kind_name(kind);
	kcost_tally_subtract(end, begin, &window);
	for (int field = 0; field < KCOST_TALLY_FIELDS; field++) {
		if (names[field])
			json_object_set_new(counts, names[field],
					    json_integer((json_int_t)window.value[field]));
	}
	return counts;
}

static json_t *interrupt_table(void)
{
	g_autofree char *table = NULL;

	g_file_get_contents("/proc/interrupts", &table, NULL, NULL);
	return json_string(table);
}

static json_t *switches_by_rusage(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return json_pack("[II]", (json_int_t)usage.ru_nvcsw, (json_int_t)usage.ru_nivcsw);
}

static int set_priority(int real_time)
{
	return sched_setscheduler(getpid(), real_time ? SCHED_FIFO : SCHED_OTHER,
				  &(struct sched_param){ real_time });
}

/* Taking real-time priority from a task on another CPU sends that CPU a reschedule IPI. */
static void *pester(void *unused)
{
	pin_to(0);
	for (int real_time = 0; set_priority(real_time) == 0; real_time = !real_time)
		usleep(500);
	return unused;
}

static void spin(void)
{
	spin_ms(100);
}

/* A known number of syscalls and faults, with time in both modes for interrupts to hit. */
static void enter_kernel(void)
{
	for (int page = 0; page < FAULTS; page++) {
		fresh_pages[(size_t)page * getpagesize()] = 1;
		for (int call = 0; call < SYSCALLS / FAULTS; call++)
			syscall(SYS_getppid);
		spin_ms(page % 2);
	}
}

static void *sleep_and_yield(void *unused)
{
	for (int turn = 0; turn < SLEEPS; turn++) {
		usleep(2000);
		spin_ms(2);
		sched_yield();
	}
	return unused;
}

static void *work_then_stay(void *unused)
{
	sleep_and_yield(NULL);
	pause();
	return unused;
}

static void run_threads(void)
{
	GThread *second = g_thread_new("second", work_then_stay, NULL);

	sleep_and_yield(NULL);
	/* Left asleep: rusage never learns of the last switch of a thread that exits. */
	g_thread_unref(second);
	usleep(50000);
}

static void run_child(void)
{
	if (fork() == 0)
		_exit(sleep_and_yield(NULL) != NULL);
	wait(NULL);
}

struct work {
	const char *name;
	void (*run)(void);
	enum kcost_inject_kind injection;
	bool whole_process;
};

static void set_up(const struct work *work)
{
	struct kcost_inject_request request = { work->injection, cpu, 0, 1000,
						KCOST_INJECT_MAX_MS };

	must(kcost_module_open(&module));
	must(work->whole_process ? kcost_module_watch_process(module, 0, false)
				 : kcost_module_watch_thread(module));
	if (work->injection)
		must(kcost_module_inject(module, &request));
	/* At real-time priority nothing else runs here: the CPU's interrupts are the subject's. */
	if (set_priority(work->run == spin ? 90 : 0) < 0)
		err(1, "sched_setscheduler");
	if (work->run != enter_kernel)
		return;
	g_thread_unref(g_thread_new("pester", pester, NULL));
	/* No fault but those that the work means to take. */
	if (mlockall(MCL_CURRENT) < 0)
		err(1, "mlockall");
	fresh_pages = mmap(NULL, (size_t)FAULTS * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void read_witnesses(const struct work *work, json_t *tables, json_t *usages)
{
	/* Reading them takes syscalls, of which this work must make a known number. */
	if (work->run == enter_kernel)
		return;
	json_array_append_new(tables, interrupt_table());
	json_array_append_new(
		usages, switches_by_rusage(work->whole_process ? RUSAGE_SELF : RUSAGE_THREAD));
}

static json_t *measure(const struct work *work)
{
	json_t *tables = json_array(), *usages = json_array();
	struct snapshot begin, end;

	set_up(work);
	read_witnesses(work, tables, usages);
	take_snapshot(&begin);
	read_witnesses(work, tables, usages);
	work->run();
	read_witnesses(work, tables, usages);
	take_snapshot(&end);
	read_witnesses(work, tables, usages);
	kcost_module_close(module);
	return json_pack("{sisosososo}", "cpu", cpu, "module", between(&begin.module, &end.module),
			 "probes", between(&begin.probes, &end.probes), "interrupts", tables,
			 "rusage", usages);
}

int main(void)
{
	static const struct work works[] = {
		{ "timer", spin, KCOST_INJECT_TIMER },
		{ "ipi", spin, KCOST_INJECT_IPI },
		{ "thread", run_threads },
		{ "process", run_threads, .whole_process = true },
		{ "child", run_child, .whole_process = true },
		{ "entries", enter_kernel, KCOST_INJECT_IPI },
	};
	json_auto_t *seen = json_object();
	struct kcost_probes *probes;

	cpu = (unsigned int)sysconf(_SC_NPROCESSORS_ONLN) - 1;
	pin_to(cpu);
	must(kcost_probes_acquire(0, &probes));
	must(kcost_watch_thread(probes, &probes_watch));
	for (size_t i = 0; i < KCOST_COUNT(works); i++) {
		if (cpu > 0 || works[i].injection != KCOST_INJECT_IPI)
			json_object_set_new(seen, works[i].name, measure(&works[i]));
	}
	return json_dumpf(seen, stdout, 0) < 0;
}
