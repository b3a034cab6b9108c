// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The public API. */
#include <glib.h>
#include <kcost.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/document.h"
#include "tests/unit/descriptors.h"
#include "tests/unit/watched.h"

#define THREADS 4

static struct kcost_session *session;
static __thread int allocations;

__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;

void *__wrap_malloc(size_t size)
{
	allocations++;
	return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	allocations++;
	return __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
	allocations++;
	return __real_realloc(block, size);
}

static int tidy(void **state)
{
	(void)state;
	kcost_close(g_steal_pointer(&session));
	return 0;
}

static void open_session(unsigned int flags)
{
	if (!(flags & KCOST_NO_PROBES))
		need_probes();
	assert_ok(kcost_open(&(struct kcost_options){ .flags = flags }, &session));
}

static struct kcost_region *region_named(const char *name)
{
	struct kcost_region *region;

	assert_ok(kcost_region_get(session, name, &region));
	return region;
}

static uint64_t reading(const struct kcost_region *region, const char *column)
{
	uint64_t value;

	assert_ok(kcost_read(region, column, &value));
	return value;
}

static void count_syscalls(struct kcost_region *region, long count)
{
	assert_ok(kcost_begin(region));
	make_syscalls(count);
	assert_ok(kcost_end(region));
}

static void assert_refused(int status, int expected, const char *cause)
{
	assert_int_equal(status, expected);
	if (!strstr(kcost_error(), cause))
		fail_msg("%s", kcost_error());
}

static void windows_add_up_and_leave_out_the_gaps(void **state)
{
	struct kcost_region *region;

	(void)state;
	open_session(0);
	region = region_named("work");
	assert_ptr_equal(region, region_named("work"));
	count_syscalls(region, 100);
	make_syscalls(1000);
	count_syscalls(region, 20);
	assert_int_equal(reading(region, "syscalls"), 120);
	assert_int_equal(reading(region, "windows"), 2);
	assert_in_range(reading(region, "sys_ns"), 1, reading(region, "wall_ns"));
	assert_ok(kcost_reset(region));
	count_syscalls(region, 3);
	assert_int_equal(reading(region, "syscalls"), 3);
}

static void regions_nest_overlap_and_recurse(void **state)
{
	struct kcost_region *outer, *inner;

	(void)state;
	open_session(KCOST_NO_COUNTERS);
	outer = region_named("outer");
	inner = region_named("inner");
	assert_ok(kcost_begin(outer));
	count_syscalls(inner, 10);
	count_syscalls(outer, 5);
	assert_ok(kcost_begin(inner));
	make_syscalls(1);
	assert_ok(kcost_end(outer));
	make_syscalls(100);
	assert_ok(kcost_end(inner));
	assert_int_equal(reading(outer, "syscalls"), 16);
	assert_int_equal(reading(outer, "windows"), 1);
	assert_int_equal(reading(inner, "syscalls"), 111);
}

/* The probes count every syscall of the thread, so an outer region is the witness. */
static void the_edges_make_no_syscall_and_no_allocation(void **state)
{
	struct kcost_region *outer, *inner;

	(void)state;
	open_session(KCOST_NO_COUNTERS);
	outer = region_named("outer");
	inner = region_named("inner");
	assert_true(allocations > 0);
	allocations = 0;
	assert_ok(kcost_begin(outer));
	for (int i = 0; i < 10000; i++)
		count_syscalls(inner, 0);
	assert_int_equal(reading(inner, "windows"), 10000);
	assert_ok(kcost_end(outer));
	assert_int_equal(reading(outer, "syscalls"), 0);
	assert_int_equal(allocations, 0);
}

static void overhead_is_reported_and_left_in(void **state)
{
	struct kcost_region *region;
	uint64_t overhead_ns;

	(void)state;
	open_session(KCOST_NO_PROBES);
	region = region_named("empty");
	for (int i = 0; i < 1000; i++)
		count_syscalls(region, 0);
	assert_ok(kcost_overhead(session, "wall_ns", &overhead_ns));
	assert_true(overhead_ns > 0);
	assert_true(reading(region, "wall_ns") > 1000 * overhead_ns / 4);
}

static void an_absent_column_is_an_error_with_a_remedy(void **state)
{
	struct kcost_region *region;
	uint64_t value = 7;

	(void)state;
	open_session(KCOST_NO_PROBES);
	region = region_named("work");
	assert_refused(kcost_read(region, "wall_ns", &value), KCOST_UNAVAILABLE,
		       "no finished window");
	count_syscalls(region, 1);
	assert_refused(kcost_read(region, "syscalls", &value), KCOST_UNAVAILABLE,
		       "KCOST_NO_PROBES");
	assert_refused(kcost_read(region, "cpu_ns", &value), KCOST_UNAVAILABLE,
		       "KCOST_ALLOW_SYSCALLS");
	assert_int_equal(value, 7);
	for (size_t i = 0; kcost_column_name(session, i); i++)
		assert_int_not_equal(kcost_read(region, kcost_column_name(session, i), &value),
				     KCOST_BAD_INPUT);
}

static void with_syscalls_allowed_no_privilege_is_needed(void **state)
{
	const size_t pages = 500, size = pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kcost_region *region;

	(void)state;
	madvise(memory, size, MADV_NOHUGEPAGE);
	open_session(KCOST_NO_PROBES | KCOST_ALLOW_SYSCALLS);
	region = region_named("work");
	assert_ok(kcost_begin(region));
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	for (int i = 0; i < 10; i++)
		usleep(5000);
	assert_ok(kcost_end(region));
	/* A sanitizer's shadow memory adds an eighth. */
	assert_in_range(reading(region, "faults"), pages, pages + pages / 5);
	assert_in_range(reading(region, "switches_voluntary"), 8, 12);
	assert_in_range(reading(region, "cpu_ns"), 1,
			reading(region, "wall_ns") - 40 * MILLISECOND);
	munmap(memory, size);
}

static void misuse_is_refused_with_its_cause(void **state)
{
	const char *const unknown[] = { "no-such-event", NULL };
	struct kcost_session *other;
	struct kcost_region *region;
	uint64_t value;

	(void)state;
	open_session(KCOST_NO_PROBES);
	assert_refused(kcost_save_receipt(session, "/dev/null"), KCOST_BAD_INPUT, "no region");
	assert_refused(kcost_region_get(session, "", &region), KCOST_BAD_INPUT, "name");
	assert_refused(kcost_region_get(session, "\xff", &region), KCOST_BAD_INPUT, "UTF-8");
	assert_refused(kcost_begin(region), KCOST_BAD_INPUT, "NULL");
	assert_refused(kcost_region_get(NULL, "work", &region), KCOST_BAD_INPUT, "NULL");
	region = region_named("work");
	assert_refused(kcost_end(region), KCOST_BAD_INPUT, "not open");
	count_syscalls(region, 0);
	assert_refused(kcost_read(region, "cylces", &value), KCOST_BAD_INPUT, "cylces");
	assert_refused(kcost_save_receipt(session, "/no/such/folder"), KCOST_BAD_INPUT,
		       "cannot write");
	assert_refused(kcost_open(&(struct kcost_options){ .flags = 64 }, &other), KCOST_BAD_INPUT,
		       "0x40");
	assert_refused(kcost_open(&(struct kcost_options){ KCOST_NO_PROBES, .pass = 99 }, &other),
		       KCOST_BAD_INPUT, "pass 99");
	assert_refused(kcost_open(&(struct kcost_options){ .events = unknown }, &other),
		       KCOST_BAD_INPUT, "no-such-event");
	assert_null(other);
}

static struct worker {
	pthread_t thread;
	long syscalls;
	struct kcost_region *region, *foreign;
	int status, foreign_status;
} workers[THREADS];

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->foreign_status = kcost_begin(worker->foreign);
	worker->status = kcost_region_get(session, "work", &worker->region);
	for (long i = 0; i < worker->syscalls; i++) {
		worker->status |= kcost_begin(worker->region);
		make_syscalls(1);
		worker->status |= kcost_end(worker->region);
	}
	return NULL;
}

static void run_workers(long syscalls, const char *save_meanwhile)
{
	struct kcost_region *own = region_named("main");

	count_syscalls(own, 0);
	for (int i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .syscalls = syscalls * (i + 1), .foreign = own };
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	for (int i = 0; save_meanwhile && i < 20; i++)
		assert_ok(kcost_save_receipt(session, save_meanwhile));
	for (int i = 0; i < THREADS; i++) {
		pthread_join(workers[i].thread, NULL);
		assert_int_equal(workers[i].status, 0);
		assert_int_equal(workers[i].foreign_status, KCOST_BAD_INPUT);
	}
}

static void each_thread_counts_its_own_and_outlives_its_exit(void **state)
{
	g_autofree char *path = NULL;
	json_auto_t *receipt = NULL;
	json_t *run;
	size_t i;

	(void)state;
	open_session(0);
	close(g_file_open_tmp("kcost-regions-XXXXXX", &path, NULL));
	run_workers(5000, "/dev/null");
	for (i = 0; i < THREADS; i++)
		assert_int_equal(reading(workers[i].region, "syscalls"), workers[i].syscalls);
	assert_ok(kcost_save_receipt(session, path));
	receipt = json_load_file(path, 0, NULL);
	unlink(path);
	assert_int_equal(json_array_size(value_at(receipt, "raw.rows")), 2);
	assert_int_equal(json_array_size(value_at(receipt, "raw.runs")), THREADS + 1);
	json_array_foreach(value_at(receipt, "raw.runs"), i, run)
		if (strcmp(text_at(run, "row"), "work") == 0)
			assert_int_equal(integer_at(run, "readings.syscalls"),
					 integer_at(run, "windows"));
}

static void a_thread_that_exits_gives_its_descriptors_back(void **state)
{
	int before;

	(void)state;
	open_session(KCOST_NO_PROBES | KCOST_ALLOW_SYSCALLS);
	before = count_descriptors();
	for (int round = 0; round < 25; round++)
		run_workers(1, NULL);
	assert_int_equal(count_descriptors(), before);
}

static struct kcost_region *inherited;

static void use_in_child(void)
{
	uint64_t value;

	assert_refused(kcost_end(inherited), KCOST_BAD_INPUT, "after a fork");
	assert_refused(kcost_read(inherited, "syscalls", &value), KCOST_BAD_INPUT, "after a fork");
	assert_refused(kcost_save_receipt(session, "/dev/null"), KCOST_BAD_INPUT, "after a fork");
	kcost_close(session);
	assert_ok(kcost_open(NULL, &session));
	count_syscalls(region_named("child"), 5000);
	assert_int_equal(reading(region_named("child"), "syscalls"), 5000);
	kcost_close(session);
}

static void a_forked_child_starts_afresh_and_leaves_the_parent_counting(void **state)
{
	(void)state;
	open_session(0);
	inherited = region_named("parent");
	assert_ok(kcost_begin(inherited));
	in_child(use_in_child);
	make_syscalls(1000);
	assert_ok(kcost_end(inherited));
	assert_in_range(reading(inherited, "syscalls"), 1000, 1100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(windows_add_up_and_leave_out_the_gaps, tidy),
		cmocka_unit_test_teardown(regions_nest_overlap_and_recurse, tidy),
		cmocka_unit_test_teardown(the_edges_make_no_syscall_and_no_allocation, tidy),
		cmocka_unit_test_teardown(overhead_is_reported_and_left_in, tidy),
		cmocka_unit_test_teardown(an_absent_column_is_an_error_with_a_remedy, tidy),
		cmocka_unit_test_teardown(with_syscalls_allowed_no_privilege_is_needed, tidy),
		cmocka_unit_test_teardown(misuse_is_refused_with_its_cause, tidy),
		cmocka_unit_test_teardown(each_thread_counts_its_own_and_outlives_its_exit, tidy),
		cmocka_unit_test_teardown(a_thread_that_exits_gives_its_descriptors_back, tidy),
		cmocka_unit_test_teardown(
			a_forked_child_starts_afresh_and_leaves_the_parent_counting, tidy),
	};

	return cmocka_run_group_tests(tests, NULL, release_probes);
}
