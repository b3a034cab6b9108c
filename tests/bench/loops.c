// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * loops STEP BATCHES [SIZE]: a subject that times itself, and prints the nanoseconds of one step.
 * It starts once its standard input ends, so that a tool can attach first.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/scope.h"
#include "tests/bench/bench.h"

#define STEPS 20
#define STACK_BYTES (1 << 17)

static long batches, size, tasks;
static double *each_ns;
static void (*step)(void);
static int zeros, there[2], back[2];
static char buffer[1 << 20];
static volatile char *untouched;
static cpu_set_t allowed;
static pthread_barrier_t all_alive;

static void cheapest_syscall(void)
{
	syscall(SYS_getppid);
}

static void read_zeros(void)
{
	require(syscall(SYS_read, zeros, buffer, size) == size, "cannot read /dev/zero");
}

/* SIZE multiplications that wait for each other, then a syscall. */
static void compute_then_call(void)
{
	uint64_t value = 3;

	for (long i = 0; i < size; i++) {
		value *= value;
		__asm__ volatile("" : "+r"(value));
	}
	cheapest_syscall();
}

static void touch_page(void)
{
	*untouched = 1;
	untouched += size;
}

static void round_trip(void)
{
	require(write(there[1], buffer, 1) == 1 && read(back[0], buffer, 1) == 1, "no echo");
}

/* Counts back from the last CPU that is allowed, since the first takes most interrupts. */
static void pin(long place)
{
	cpu_set_t one;

	for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
		if (!CPU_ISSET(cpu, &allowed) || place--)
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		require(!sched_setaffinity(0, sizeof(one), &one), "cannot pin");
	}
}

static void time_share(long task)
{
	for (long batch = task * batches / tasks; batch < (task + 1) * batches / tasks; batch++)
		each_ns[batch] = time_batch(step, STEPS);
}

static void alone(void)
{
	pin(0);
	time_share(0);
}

static void with_pages(void)
{
	void *pages;

	size = sysconf(_SC_PAGESIZE);
	pages = mmap(NULL, batches * STEPS * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(pages != MAP_FAILED, "no memory");
	madvise(pages, batches * STEPS * size, MADV_NOHUGEPAGE);
	untouched = pages;
	alone();
}

static void with_echo(void)
{
	pin(0);
	require(!pipe(there) && !pipe(back), "no pipes");
	if (!fork()) {
		close(there[1]);
		while (read(there[0], buffer, 1) == 1 && write(back[1], buffer, 1) == 1)
			continue;
		_exit(0);
	}
	time_share(0);
	close(there[1]);
	wait(NULL);
}

static void *free_thread(void *task)
{
	pthread_barrier_wait(&all_alive);
	time_share(*(long *)task);
	return NULL;
}

static void *pinned_thread(void *task)
{
	pin(*(long *)task);
	return free_thread(task);
}

static void run_threads(void *(*body)(void *))
{
	KCOST_AUTO_FREE struct {
		pthread_t id;
		long task;
	} *threads = calloc(size, sizeof(*threads));
	pthread_attr_t small;

	tasks = size;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_barrier_init(&all_alive, NULL, tasks);
	for (long i = 0; i < size; i++) {
		threads[i].task = i;
		require(!pthread_create(&threads[i].id, &small, body, &threads[i].task),
			"cannot start a thread");
	}
	for (long i = 0; i < size; i++)
		pthread_join(threads[i].id, NULL);
}

static void in_threads(void)
{
	pin(0);
	run_threads(free_thread);
}

static void on_cpus(void)
{
	run_threads(pinned_thread);
}

static void in_children(void)
{
	pin(0);
	tasks = size;
	for (long i = 0; i < tasks; i++) {
		if (!fork()) {
			time_share(i);
			_exit(0);
		}
		require(wait(NULL) > 0, "cannot fork");
	}
}

static const struct {
	const char *name;
	void (*step)(void), (*run)(void);
} loops[] = {
	{ "getppid", cheapest_syscall, alone },	     { "read", read_zeros, alone },
	{ "compute", compute_then_call, alone },     { "round-trip", round_trip, with_echo },
	{ "threads", cheapest_syscall, in_threads }, { "children", cheapest_syscall, in_children },
	{ "fault", touch_page, with_pages },	     { "cpus", cheapest_syscall, on_cpus },
};

int main(int argc, char **argv)
{
	require(argc > 2, "usage: loops STEP BATCHES [SIZE]");
	batches = strtol(argv[2], NULL, 10);
	size = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
	tasks = 1;
	zeros = open("/dev/zero", O_RDONLY);
	each_ns = mmap(NULL, batches * sizeof(*each_ns), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	require(each_ns != MAP_FAILED && !sched_getaffinity(0, sizeof(allowed), &allowed) &&
			read(STDIN_FILENO, buffer, 1) == 0,
		"cannot start");
	for (size_t i = 0; i < KCOST_COUNT(loops); i++) {
		if (strcmp(argv[1], loops[i].name) != 0)
			continue;
		step = loops[i].step;
		loops[i].run();
		print_median(each_ns, batches);
		return 0;
	}
	errx(1, "no loop is called %s", argv[1]);
}
