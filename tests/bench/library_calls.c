// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * library_calls THREADS REGIONS: prints the nanoseconds of each call of libkcost, and the peak
 * memory, in a session where each of that many live threads has that many regions.
 */
#include <kcost.h>
#include <pthread.h>

#include "lib/files.h"
#include "lib/scope.h"
#include "tests/bench/bench.h"

#define STACK_BYTES (1 << 18)

enum call {
	OPEN,
	CREATE,
	FIND,
	WINDOW,
	READ,
	RESET,
	OVERHEAD,
	COLUMN_NAME,
	SAVE,
	CLOSE,
	CALLS
};

static const char *const names[CALLS] = {
	"kcost_open",
	"kcost_region_get, new",
	"kcost_region_get, known",
	"kcost_begin and _end",
	"kcost_read",
	"kcost_reset",
	"kcost_overhead",
	"kcost_column_name",
	"kcost_save_receipt",
	"kcost_close",
};

static struct kcost_session *session;
static long regions;
static uint64_t spent_ns[CALLS], made[CALLS];
static pthread_barrier_t all_done;

#define TIME(call, failure)                            \
	do {                                           \
		uint64_t start_ns = now_ns();          \
		bool failed = (failure);               \
		spent_ns[call] += now_ns() - start_ns; \
		made[call]++;                          \
		require(!failed, kcost_error());       \
	} while (0)

static void use_region(enum call getting, long number)
{
	struct kcost_region *region;
	uint64_t value;
	char name[32];

	snprintf(name, sizeof(name), "region %ld", number);
	TIME(getting, kcost_region_get(session, name, &region));
	TIME(RESET, kcost_reset(region));
	TIME(WINDOW, kcost_begin(region) || kcost_end(region));
	TIME(READ, kcost_read(region, "syscalls", &value));
	TIME(OVERHEAD, kcost_overhead(session, "syscalls", &value));
	TIME(COLUMN_NAME, !kcost_column_name(session, 10));
}

static void take_turn(enum call getting)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&turn);
	for (long i = 0; i < regions; i++)
		use_region(getting, i);
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&all_done);
}

static void *take_turns(void *unused)
{
	take_turn(CREATE);
	take_turn(FIND);
	return unused;
}

static void run_threads(long count)
{
	KCOST_AUTO_FREE pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_barrier_init(&all_done, NULL, count);
	for (long i = 0; i < count; i++)
		require(!pthread_create(&threads[i], &small, take_turns, NULL),
			"cannot start a thread");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	char status[4096];

	require(argc == 3, "usage: library_calls THREADS REGIONS");
	regions = strtol(argv[2], NULL, 10);
	TIME(OPEN, kcost_open(NULL, &session));
	run_threads(strtol(argv[1], NULL, 10));
	TIME(SAVE, kcost_save_receipt(session, "regions.json"));
	TIME(CLOSE, (kcost_close(session), false));
	kcost_read_text(status, sizeof(status), "/proc/self/status");
	putchar('{');
	for (int call = 0; call < CALLS; call++)
		printf("\"%s\": %lu, ", names[call], spent_ns[call] / made[call]);
	printf("\"bytes\": %llu}\n", strtoull(kcost_text_field(status, "VmHWM"), NULL, 10) * 1024);
	return 0;
}
