// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Each thread's taps, from its first region to its exit, and what a fork does to them. */
#include <pthread.h>
#include <string.h>

#include "lib/error.h"
#include "lib/session.h"

__thread uint64_t kcost_thread_serial;

/* The probes take a lock at a fork too, so they are never called with this one held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Lists by serial, so that a lookup does not grow with the number of threads. */
static struct kcost_thread *alive[1024];
static uint64_t last_serial, epoch;
static pthread_key_t exit_key;
static bool hooked;

void kcost_threads_lock(void)
{
	pthread_mutex_lock(&lock);
}

void kcost_threads_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void start_child(void)
{
	kcost_thread_serial = 0;
	memset(alive, 0, sizeof(alive));
	epoch++;
	kcost_threads_unlock();
}

static struct kcost_thread **alive_with(uint64_t serial)
{
	return &alive[serial % KCOST_COUNT(alive)];
}

static bool take_taps_of(uint64_t serial, struct kcost_taps *taps)
{
	struct kcost_thread **link = alive_with(serial), *thread;

	kcost_threads_lock();
	while (*link && (*link)->serial != serial)
		link = &(*link)->next_alive;
	thread = *link;
	if (thread) {
		*link = thread->next_alive;
		kcost_taps_move(&thread->taps, taps);
	}
	kcost_threads_unlock();
	return thread;
}

static void at_thread_exit(void *unused)
{
	uint64_t serial = kcost_thread_serial;
	struct kcost_taps taps;

	(void)unused;
	kcost_thread_serial = 0;
	while (take_taps_of(serial, &taps))
		kcost_taps_close(&taps);
}

static void install_hooks(void)
{
	hooked = !pthread_key_create(&exit_key, at_thread_exit) &&
		 !pthread_atfork(kcost_threads_lock, kcost_threads_unlock, start_child);
}

/* After dlclose(), an exiting thread must not call into the library. */
__attribute__((destructor)) static void remove_hooks(void)
{
	if (hooked)
		pthread_key_delete(exit_key);
}

int kcost_threads_start(struct kcost_session *session)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_hooks);
	session->epoch = epoch;
	session->threads_end = &session->threads;
	return hooked ? 0 : kcost_fail(KCOST_SYSTEM, "out of memory or of thread-specific keys");
}

int kcost_threads_check(const struct kcost_session *session)
{
	if (!session)
		return kcost_fail(KCOST_BAD_INPUT, "the session is NULL; check kcost_open()");
	if (session->epoch != epoch)
		return kcost_fail(KCOST_BAD_INPUT,
				  "the session belongs to the parent process; call "
				  "kcost_open() again after a fork");
	return 0;
}

static void free_thread(struct kcost_thread *thread)
{
	const char *name;
	json_t *address;

	json_object_foreach(thread->regions, name, address)
		free(kcost_region_at(address));
	json_decref(thread->regions);
	kcost_taps_close(&thread->taps);
	free(thread);
}

static int add_thread(struct kcost_session *session, struct kcost_thread **added)
{
	struct kcost_thread *thread = calloc(1, sizeof(*thread));
	int status;

	if (!thread)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	thread->session = session;
	thread->serial = kcost_thread_serial;
	thread->regions = json_object();
	status = !thread->regions || pthread_setspecific(exit_key, &exit_key)
			 ? kcost_fail(KCOST_SYSTEM, "out of memory")
			 : kcost_taps_open(session->meter, KCOST_THIS_THREAD, 0, &thread->taps);
	if (status) {
		free_thread(thread);
		return status;
	}
	kcost_threads_lock();
	thread->next_alive = *alive_with(thread->serial);
	*alive_with(thread->serial) = *session->threads_end = *added = thread;
	session->threads_end = &thread->next;
	kcost_threads_unlock();
	return 0;
}

int kcost_thread_get(struct kcost_session *session, struct kcost_thread **thread)
{
	KCOST_TRY(kcost_threads_check(session));
	kcost_threads_lock();
	if (!kcost_thread_serial)
		kcost_thread_serial = ++last_serial;
	for (*thread = *alive_with(kcost_thread_serial); *thread; *thread = (*thread)->next_alive)
		if ((*thread)->session == session && (*thread)->serial == kcost_thread_serial)
			break;
	kcost_threads_unlock();
	return *thread ? 0 : add_thread(session, thread);
}

static void unlist(const struct kcost_thread *thread)
{
	struct kcost_thread **link = alive_with(thread->serial);

	while (*link && *link != thread)
		link = &(*link)->next_alive;
	if (*link)
		*link = thread->next_alive;
}

void kcost_threads_free(struct kcost_session *session)
{
	kcost_threads_lock();
	for (const struct kcost_thread *thread = session->threads; thread; thread = thread->next)
		unlist(thread);
	kcost_threads_unlock();

	while (session->threads) {
		struct kcost_thread *thread = session->threads;

		session->threads = thread->next;
		if (session->epoch != epoch)
			kcost_taps_disown(&thread->taps);
		free_thread(thread);
	}
}
