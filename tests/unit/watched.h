/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the tests of the probes share: subjects, windows and throwaway processes. */
#ifndef KCOST_TESTS_WATCHED_H
#define KCOST_TESTS_WATCHED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

#include <cmocka.h>

#include "lib/error.h"
#include "lib/probes.h"

#define MILLISECOND 1000000UL
#define FOREVER (1L << 40)
#define TALLY(sum, field) ((sum).value[KCOST_TALLY_##field])

#define assert_ok(call)                                \
	do {                                           \
		if (call)                              \
			fail_msg("%s", kcost_error()); \
	} while (0)

void skip_because(const char *reason);
/*
 * The same probes for every test of a program, until the group teardown below. Only a lack of
 * privilege or of BTF skips the test; any other failure to load fails it.
 */
struct kcost_probes *need_probes(void);
int release_probes(void **state);
void need_privilege(void);
void need_field(enum kcost_tally_field field);
/* The first two CPUs that this process may use. */
void need_two_cpus(int cpus[2]);
void pin_to(int cpu);
/* A test's teardown: undoes pin_to(). */
int unpin(void **state);
/* An emulated guest sets KCOST_EMULATED, and gets less work. */
bool emulated(void);

/* A run of tests/subjects/kernel_work, which dies with the test. */
struct work {
	pid_t pid;
	int gate;
	struct kcost_watch *watch;
	struct rusage usage;
};

const char *work_path(void);
/* Forks, and holds the child before its exec. */
struct work hold_program(const char *path, const char *mode, long count, long each);
struct work hold_work(const char *mode, long count, long each);
void watch_work(struct work *work, struct kcost_probes *probes, enum kcost_watch_start start);
void release_work(struct work *work);
/* Waits, closes the watch and gives all that it counted. */
struct kcost_tally_sum finish_work(struct work *work);
void kill_work(struct work *work);
/* All of these steps, counting from the exec. */
struct kcost_tally_sum count_work(struct kcost_probes *probes, const char *mode, long count,
				  long each);

struct kcost_tally_sum snapshot(const struct kcost_watch *watch);
struct kcost_tally_sum since(const struct kcost_watch *watch, const struct kcost_tally_sum *begin);
/* Returns once the watch has counted this many syscalls. */
void await_syscalls(const struct kcost_watch *watch, uint64_t count);
void make_syscalls(long count);
void spin_for(uint64_t ns);

/* Runs `body` in a child process; a failed assertion there fails the test. */
void in_child(void (*body)(void));

#endif
