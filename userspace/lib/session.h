/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The insides of the public API: a session has threads, and each thread has regions. */
#ifndef KCOST_LIB_SESSION_H
#define KCOST_LIB_SESSION_H

#include <kcost.h>

#include "lib/readings.h"

struct kcost_thread {
	struct kcost_session *session;
	uint64_t serial;
	struct kcost_taps taps;
	json_t *regions; /* addresses, by name */
	struct kcost_thread *next, *next_alive;
};

/* What only a syscall can read, where perf_event and the probes cannot. */
struct kcost_thread_usage {
	uint64_t cpu_ns;
	struct rusage rusage;
};

struct kcost_region {
	const struct kcost_thread *thread;
	uint64_t serial;
	uint64_t depth;
	bool reads_usage;
	unsigned int sequence; /* odd while the totals change */
	struct kcost_totals totals;
	struct kcost_thread_usage usage_total, usage_begin;
	struct kcost_sample begin, end;
};

struct kcost_session {
	struct kcost_meter *meter;
	uint64_t epoch;
	uint64_t origin_ns;
	json_t *header;
	struct kcost_readings overhead;
	struct kcost_thread *threads, **threads_end;
};

/* Never reused, unlike a pthread_t. 0 before the thread's first region, and again after a fork. */
extern __thread uint64_t kcost_thread_serial;

/* Guards each session's list of threads, and each thread's table of regions. */
void kcost_threads_lock(void);
void kcost_threads_unlock(void);

int kcost_threads_start(struct kcost_session *session);
/* Fails if the session was opened on the other side of a fork. */
int kcost_threads_check(const struct kcost_session *session);
/* The calling thread's, opened at the first call. Its taps are released when it exits. */
int kcost_thread_get(struct kcost_session *session, struct kcost_thread **thread);
void kcost_threads_free(struct kcost_session *session);

static inline struct kcost_region *kcost_region_at(const json_t *address)
{
	return (struct kcost_region *)(intptr_t)json_integer_value(address);
}

/* A region with no name, for the caller to free; NULL without memory. */
struct kcost_region *kcost_region_new(const struct kcost_thread *thread);

/* A consistent copy, while the region's thread runs on. */
void kcost_region_readings(const struct kcost_region *region, struct kcost_totals *totals,
			   struct kcost_readings *readings);

/* The value of the named column, or the reason why there is none. */
int kcost_session_value(const struct kcost_session *session, const struct kcost_readings *readings,
			const char *column, uint64_t *value);

#endif
