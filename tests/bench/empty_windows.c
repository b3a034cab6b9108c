// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * Prints the nanoseconds that one empty window takes.
 * empty_windows papi|thread|tree [no-probes] [counters]
 * empty_windows clock | echo | control CTL ACK
 * empty_windows papi-version
 */
#include <fcntl.h>
#include <papi.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lib/error.h"
#include "lib/meter.h"
#include "lib/scope.h"
#include "tests/bench/bench.h"

#define BATCHES 101
#define WINDOWS 50

static bool no_probes, counters;
static char **arguments;
static struct kcost_region *region;
static struct kcost_tree *tree;
static int event_set = PAPI_NULL, control, ack;

static void clock_window(void)
{
	now_ns();
	now_ns();
}

static void papi_window(void)
{
	long long before[2], after[2];

	require(!PAPI_read(event_set, before) && !PAPI_read(event_set, after), "PAPI cannot read");
}

static void thread_window(void)
{
	require(!kcost_begin(region) && !kcost_end(region), "the window failed");
}

static void tree_window(void)
{
	require(!kcost_tree_begin(tree) && !kcost_tree_end(tree), "the window failed");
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
			!(counters ? PAPI_add_events(event_set,
						     (int[]){ PAPI_TOT_INS, PAPI_TOT_CYC }, 2)
				   : PAPI_add_named_event(event_set, "perf::TASK-CLOCK")) &&
			!PAPI_start(event_set),
		"PAPI has no event to count; if it is older than this CPU, install micromamba, "
		"run `make clean`, and `make bench` fetches a newer one");
}

static void open_region(void)
{
	struct kcost_options options = { .flags = (no_probes ? KCOST_NO_PROBES : 0) |
						  (counters ? 0 : KCOST_NO_COUNTERS) };
	struct kcost_session *session;
	uint64_t value;

	if (kcost_open(&options, &session) || kcost_region_get(session, "empty", &region) ||
	    (!no_probes && kcost_overhead(session, "syscalls", &value)) ||
	    (counters && kcost_overhead(session, "instructions", &value)))
		errx(1, "%s", kcost_error());
}

static pid_t fork_mortal(void)
{
	pid_t child = fork();

	require(child >= 0, "cannot fork");
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

/* The subject sleeps, as a row does while it waits for its next command. */
static void open_tree(void)
{
	struct kcost_meter_options options = { .no_probes = no_probes, .no_counters = !counters };
	struct kcost_meter *meter;
	int gate[2];
	pid_t child;
	char go = 0;

	require(!pipe(gate), "no pipe");
	child = fork_mortal();
	if (!child)
		_exit(read(gate[0], &go, 1) < 1 || execlp("sleep", "sleep", "60", NULL));
	if (kcost_meter_open(&options, &meter) || kcost_tree_attach(meter, child, -1, 0, &tree))
		errx(1, "%s", kcost_error());
	require(write(gate[1], &go, 1) == 1, "the subject is gone");
	usleep(20000);
}

static void open_fifos(void)
{
	control = open(arguments[2], O_WRONLY);
	ack = open(arguments[3], O_RDONLY);
}

/* A process that answers perf's protocol and measures nothing. */
static void open_echo(void)
{
	int commands[2], acks[2];
	char line[16];

	require(!pipe(commands) && !pipe(acks), "no pipes");
	if (!fork_mortal())
		while (read(commands[0], line, sizeof(line)) > 0)
			require(write(acks[1], "ack\n", 5) > 0, "cannot answer");
	control = commands[1];
	ack = acks[0];
}

static const struct {
	const char *name;
	void (*open)(void), (*window)(void);
} kinds[] = {
	{ "clock", clock_window, clock_window },  { "papi", open_papi, papi_window },
	{ "thread", open_region, thread_window }, { "tree", open_tree, tree_window },
	{ "echo", open_echo, control_window },	  { "control", open_fifos, control_window },
};

int main(int argc, char **argv)
{
	double each_ns[BATCHES];

	if (argc > 1 && !strcmp(argv[1], "papi-version")) {
		printf("PAPI %d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
		       PAPI_VERSION_MINOR(PAPI_VERSION));
		return 0;
	}
	arguments = argv;
	for (int i = 2; i < argc; i++) {
		no_probes |= !strcmp(argv[i], "no-probes");
		counters |= !strcmp(argv[i], "counters");
	}
	for (size_t i = 0; argc > 1 && i < KCOST_COUNT(kinds); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		kinds[i].open();
		for (int batch = 0; batch < BATCHES; batch++)
			each_ns[batch] = time_batch(kinds[i].window, WINDOWS);
		print_median(each_ns, BATCHES);
		return 0;
	}
	errx(1, "name the kind of window");
}
