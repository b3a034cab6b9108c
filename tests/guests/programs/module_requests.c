// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Wrong and seeded random requests to /dev/kcost, judged by what kcost_ioctl.h promises. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "lib/module.h"

#define REQUESTS 4000

struct file {
	int device;
	bool watching, injecting;
	uint32_t cpus; /* one bit for each that its injection holds */
};

static int open_device(void)
{
	int device = open(KCOST_DEVICE, O_RDWR);

	assert_return_code(device, errno);
	return device;
}

static int error_of(int device, unsigned long command, void *argument)
{
	return ioctl(device, command, argument) < 0 ? errno : 0;
}

static int watch_self(int device)
{
	struct kcost_watch_request request = { .scope = KCOST_WATCH_THREAD };

	return error_of(device, KCOST_IOCTL_WATCH, &request);
}

/* Mostly a value from low to high, or else one at an edge. */
static uint32_t draw(GRand *random, int low, int high, uint32_t limit)
{
	const uint32_t edges[] = { 0, 3, limit + 1, INT32_MAX, 1U << 31, UINT32_MAX };

	if (g_rand_int_range(random, 0, 8))
		return (uint32_t)g_rand_int_range(random, low, high + 1);
	return edges[g_rand_int_range(random, 0, KCOST_COUNT(edges))];
}

static struct kcost_inject_request draw_injection(GRand *random)
{
	struct kcost_inject_request request;

	request.kind = draw(random, 1, 2, 2);
	request.cpu = draw(random, 0, 1, 1);
	request.sender_cpu = draw(random, 0, 1, 1);
	request.rate_hz = draw(random, 1, 3000, KCOST_INJECT_MAX_HZ);
	request.duration_ms = draw(random, 1, 20, KCOST_INJECT_MAX_MS);
	request.reserved = draw(random, 0, 0, 0);
	return request;
}

static int injection_error(const struct kcost_inject_request *request)
{
	bool ipi = request->kind == KCOST_INJECT_IPI;
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (request->reserved || (!ipi && request->kind != KCOST_INJECT_TIMER) ||
	    (ipi ? request->sender_cpu == request->cpu : request->sender_cpu != 0) ||
	    request->rate_hz - 1 >= KCOST_INJECT_MAX_HZ ||
	    request->duration_ms - 1 >= KCOST_INJECT_MAX_MS)
		return EINVAL;
	return request->cpu >= cpus || request->sender_cpu >= cpus ? ENXIO : 0;
}

static bool try_injection(GRand *random, struct file *file, const struct file *other)
{
	struct kcost_inject_request request = draw_injection(random);
	int expected = file->injecting ? EBUSY : injection_error(&request);
	uint32_t cpus = 0;

	if (!expected) {
		cpus = 1U << request.cpu;
		cpus |= request.kind == KCOST_INJECT_IPI ? 1U << request.sender_cpu : 0;
		expected = cpus & other->cpus ? EBUSY : 0;
	}
	assert_int_equal(error_of(file->device, KCOST_IOCTL_INJECT, &request), expected);
	if (!expected) {
		file->injecting = true;
		file->cpus = cpus;
	}
	return !expected;
}

static bool try_watch(GRand *random, struct file *file)
{
	struct kcost_watch_request request = { 0 };
	int expected = 0;

	request.scope = draw(random, 1, 2, 2);
	request.pid = (int32_t)draw(random, 0, 1, 1);
	request.flags = draw(random, 0, 1, 1);
	request.reserved = draw(random, 0, 0, 0);
	if (file->watching)
		expected = EBUSY;
	else if (request.scope - 1 > 1 || request.flags > 1 || request.reserved ||
		 request.pid < 0 || (request.scope == KCOST_WATCH_THREAD && request.pid))
		expected = EINVAL;
	else if (request.pid == INT32_MAX)
		expected = ESRCH;
	assert_int_equal(error_of(file->device, KCOST_IOCTL_WATCH, &request), expected);
	file->watching |= !expected;
	return !expected;
}

static void try_stop(struct file *file)
{
	struct kcost_inject_result result;

	assert_int_equal(error_of(file->device, KCOST_IOCTL_STOP, &result),
			 file->injecting ? 0 : ENOENT);
	file->injecting = false;
	file->cpus = 0;
}

static void try_unknown_command(GRand *random, const struct file *file)
{
	static char buffer[1 << _IOC_SIZEBITS];
	uint32_t direction_and_size = (g_rand_int(random) | 1U << 24) & 0xffff0000;

	assert_int_equal(
		error_of(file->device,
			 direction_and_size | _IO(KCOST_IOCTL_TYPE, draw(random, 32, 35, 0) & 0xff),
			 buffer),
		ENOTTY);
}

static void random_requests_get_the_promised_answers(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct file files[2] = { { open_device() }, { open_device() } };
	KCOST_AUTO_FD int keeps_hooks_attached = open_device();
	int injections = 0, watches = 0;

	(void)state;
	assert_int_equal(watch_self(keeps_hooks_attached), 0);
	for (int request = 0; request < REQUESTS; request++) {
		int which = g_rand_boolean(random), action = g_rand_int_range(random, 0, 10);
		struct file *file = &files[which];

		if (action < 4) {
			injections += try_injection(random, file, &files[!which]);
		} else if (action < 6) {
			watches += try_watch(random, file);
		} else if (action < 8) {
			try_stop(file);
		} else if (action < 9) {
			try_unknown_command(random, file);
		} else {
			close(file->device);
			*file = (struct file){ open_device() };
		}
	}
	close(files[0].device);
	close(files[1].device);
	assert_true(injections > 50 && watches > 50);
}

static void *race_requests(void *device)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	struct kcost_inject_result result;
	intptr_t unstopped = 0;

	for (int turn = 0; turn < REQUESTS / 4; turn++) {
		struct kcost_inject_request request = draw_injection(random);

		unstopped += error_of(*(int *)device, KCOST_IOCTL_INJECT, &request) == 0;
		watch_self(*(int *)device);
		unstopped -= error_of(*(int *)device, KCOST_IOCTL_STOP, &result) == 0;
	}
	return GINT_TO_POINTER(unstopped);
}

static void threads_on_one_file_stop_each_injection_once(void **state)
{
	KCOST_AUTO_FD int device = open_device();
	GThread *rival = g_thread_new("rival", race_requests, &device);
	int mine = GPOINTER_TO_INT(race_requests(&device));

	(void)state;
	assert_int_equal(mine + GPOINTER_TO_INT(g_thread_join(rival)), 0);
}

static void bad_addresses_are_refused(void **state)
{
	KCOST_AUTO_FD int device = open_device();

	(void)state;
	assert_int_equal(error_of(device, KCOST_IOCTL_VERSION, NULL), EFAULT);
	assert_int_equal(error_of(device, KCOST_IOCTL_WATCH, NULL), EFAULT);
	assert_int_equal(error_of(device, KCOST_IOCTL_INJECT, NULL), EFAULT);
}

static int mapping_error(int device, size_t size, int protection, off_t offset)
{
	void *mapping = mmap(NULL, size, protection, MAP_SHARED, device, offset);

	if (mapping == MAP_FAILED)
		return errno;
	assert_int_equal(mprotect(mapping, size, PROT_WRITE), -1);
	return munmap(mapping, size);
}

static void only_the_records_can_be_mapped_and_only_for_reading(void **state)
{
	KCOST_AUTO_FD int device = open_device();
	size_t page = (size_t)getpagesize();

	(void)state;
	assert_int_equal(mapping_error(device, page, PROT_READ, 0), ENOENT);
	assert_int_equal(watch_self(device), 0);
	assert_int_equal(mapping_error(device, page, PROT_READ, 0), 0);
	assert_int_equal(mapping_error(device, page, PROT_READ | PROT_WRITE, 0), EPERM);
	assert_int_equal(mapping_error(device, 2 * page, PROT_READ, 0), EINVAL);
	assert_int_equal(mapping_error(device, page, PROT_READ, (off_t)page), EINVAL);
}

static void watches_are_capped(void **state)
{
	int devices[KCOST_MAX_WATCHES + 1];

	(void)state;
	for (int i = 0; i <= KCOST_MAX_WATCHES; i++) {
		devices[i] = open_device();
		assert_int_equal(watch_self(devices[i]), i < KCOST_MAX_WATCHES ? 0 : EMFILE);
	}
	for (int i = 0; i <= KCOST_MAX_WATCHES; i++)
		close(devices[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_requests_get_the_promised_answers),
		cmocka_unit_test(threads_on_one_file_stop_each_injection_once),
		cmocka_unit_test(bad_addresses_are_refused),
		cmocka_unit_test(only_the_records_can_be_mapped_and_only_for_reading),
		cmocka_unit_test(watches_are_capped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
