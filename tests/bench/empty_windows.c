// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Prints the nanoseconds that one empty window takes: the median of many batches.
 * empty_windows papi | thread | thread-no-probes | tree | tree-no-probes | control CTL ACK
 */
#include <fcntl.h>
#include <gsl/gsl_statistics_double.h>
#include <papi.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "lib/clock.h"
#include "lib/error.h"
#include "lib/meter.h"
#include "lib/scope.h"

#define BATCHES 201
#define WINDOWS 200

static struct kcost_region *region;
static struct kcost_tree *tree;
static int event_set = PAPI_NULL, control, ack;

static void require(bool condition, const char *why)
{
	if (!condition) {
		fprintf(stderr, "%s\n", why);
		exit(1);
	}
}

static void papi_window(void)
{
	long long before, after;

	PAPI_read(event_set, &before);
	PAPI_read(event_set, &after);
}

static void thread_window(void)
{
	kcost_begin(region);
	kcost_end(region);
}

static void tree_window(void)
{
	kcost_tree_begin(tree);
	kcost_tree_end(tree);
}

static void command(const char *line)
{
	char reply[5];

	require(write(control, line, strlen(line)) > 0 && read(ack, reply, sizeof(reply)) > 0,
		"no answer");
}

static void control_window(void)
{
	command("enable\n");
	command("disable\n");
}

static void open_papi(void)
{
	require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
			!PAPI_create_eventset(&event_set) &&
			(!PAPI_add_event(event_set, PAPI_TOT_INS) ||
			 !PAPI_add_named_event(event_set, "perf::TASK-CLOCK")) &&
			!PAPI_start(event_set),
		"PAPI has no event to count");
}

static void open_region(bool no_probes)
{
	struct kcost_options options = { .flags = no_probes ? KCOST_NO_PROBES : 0 };
	struct kcost_session *session;
	uint64_t value;

	require(!kcost_open(&options, &session) && !kcost_region_get(session, "empty", &region) &&
			(no_probes || !kcost_overhead(session, "syscalls", &value)),
		kcost_error());
}

/* The subject sleeps, as a row does while it waits for its next command. */
static void open_tree(bool no_probes)
{
	struct kcost_meter *meter;
	int gate[2];
	pid_t child;
	char go = 0;

	require(!pipe(gate) && (child = fork()) >= 0, "cannot fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(read(gate[0], &go, 1) < 1 || execlp("sleep", "sleep", "60", NULL));
	}
	require(!kcost_meter_open(&(struct kcost_meter_options){ .no_probes = no_probes },
				  &meter) &&
			!kcost_tree_attach(meter, child, -1, 0, &tree) &&
			write(gate[1], &go, 1) == 1,
		kcost_error());
	usleep(50000);
}

static void time_windows(void (*window)(void))
{
	double each_ns[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start_ns = kcost_clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < WINDOWS; i++)
			window();
		each_ns[batch] = (double)(kcost_clock_ns(CLOCK_MONOTONIC) - start_ns) / WINDOWS;
	}
	printf("%.0f\n", gsl_stats_median(each_ns, 1, BATCHES));
}

int main(int argc, char **argv)
{
	require(argc > 1, "name the kind of window");
	if (argc == 4) {
		control = open(argv[2], O_WRONLY);
		ack = open(argv[3], O_RDONLY);
		time_windows(control_window);
	} else if (strstr(argv[1], "thread")) {
		open_region(strstr(argv[1], "no-probes"));
		time_windows(thread_window);
	} else if (strstr(argv[1], "tree")) {
		open_tree(strstr(argv[1], "no-probes"));
		time_windows(tree_window);
	} else {
		open_papi();
		time_windows(papi_window);
	}
	return 0;
}
