// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* kernel_work MODE COUNT [EACH]: a known amount of work for the kernel. */
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES 16384
#define CHILDREN_AT_ONCE 100
#define LONG_READ_BYTES (32L << 20)

static char **arguments;
static long count, each;

static char *allocate(size_t size)
{
	char *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static int call_kernel(void *times)
{
	for (long i = 0; i < *(long *)times; i++)
		syscall(SYS_getppid);
	return 0;
}

static void syscalls(void)
{
	call_kernel(&count);
}

/* Raw threads, because pthread_join may or may not make a syscall. Each costs EACH + 3. */
static void threads(void)
{
	const int flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID;
	char *stacks = allocate(count * STACK_BYTES);
	int *alive = (int *)allocate(count * sizeof(int));

	for (long i = 0; i < count; i++) {
		alive[i] = 1;
		if (clone(call_kernel, stacks + (i + 1) * STACK_BYTES, flags, &each, NULL, NULL,
			  &alive[i]) < 0)
			exit(1);
	}
	for (long i = 0; i < count; i++)
		syscall(SYS_futex, &alive[i], FUTEX_WAIT, 1, NULL);
}

/* Each costs EACH + 3. */
static void children(void)
{
	for (long i = 0; i < count + CHILDREN_AT_ONCE; i++) {
		if (i < count && syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
			_exit(call_kernel(&each));
		if (i >= CHILDREN_AT_ONCE && wait(NULL) < 0)
			exit(1);
	}
}

static void *exec_syscalls(void *unused)
{
	execl(arguments[0], arguments[0], "syscalls", arguments[2], NULL);
	return unused;
}

static void exec_from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_syscalls, NULL);
	for (;;)
		pause();
}

static void naps(void)
{
	for (long i = 0; i < count; i++)
		usleep(each);
}

static void touch_pages(void)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *memory = allocate(count * page);

	for (long i = 0; i < count; i++)
		memory[i * page] = 1;
}

static void long_syscalls(void)
{
	char *memory = allocate(LONG_READ_BYTES);
	int zeros = open("/dev/zero", O_RDONLY);

	for (long i = 0; i < count; i++)
		if (read(zeros, memory, LONG_READ_BYTES) < 0)
			exit(1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "syscalls", syscalls },
		{ "threads", threads },
		{ "children", children },
		{ "exec-from-thread", exec_from_thread },
		{ "naps", naps },
		{ "touch-pages", touch_pages },
		{ "long-syscalls", long_syscalls },
	};

	if (argc < 3)
		return 2;
	arguments = argv;
	count = strtol(argv[2], NULL, 10);
	each = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	for (size_t i = 0; i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
