// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * A quick row for both drivers: toy_row lines|frames MUTANT [MOMENT COMMAND].
 * At the moment (begin, step, record, bench, timed or end) it runs the shell command, and adds the
 * command's exit status to its digest. tests/toy_campaign.py describes it to kcost.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CONTEXTS 8
#define TIMED_ITERS 10

struct record {
	uint64_t possession, generation, transitions, touches;
};

struct outcome {
	uint64_t code, reason, digest;
	struct record record;
};

static struct record table[CONTEXTS];
static uint32_t digest;
static char **arguments;

static bool is_mutant(const char *name)
{
	return !strcmp(arguments[2], name);
}

static void reach(const char *moment)
{
	if (!arguments[3] || strcmp(arguments[3], moment) != 0)
		return;

	int status = system(arguments[4]);

	digest += WEXITSTATUS(status);
}

static void begin(void)
{
	memset(table, 0, sizeof(table));
	digest = 0;
	reach("begin");
}

static struct outcome step(bool detach, uint64_t context, uint64_t generation)
{
	struct record *original = &table[context % CONTEXTS], copy = *original;
	uint64_t code = 0, reason = 0;

	copy.touches++;
	if (copy.possession != detach && !is_mutant("skip_possession"))
		code = 2, reason = 6;
	else if (detach && generation != copy.generation && !is_mutant("skip_generation_check"))
		code = 1, reason = 4;
	if (!code) {
		copy.possession = !detach;
		copy.generation += detach;
		copy.transitions += !is_mutant("skip_count");
	}
	if (!code || is_mutant("skip_copy_out"))
		*original = copy;
	if (!is_mutant("skip_fold"))
		digest = digest * 31 + context + code + 1;
	return (struct outcome){ code, reason, digest, *original };
}

/* One syscall an iteration is a known amount of kernel work. */
static void bench(uint64_t contexts, uint64_t iters)
{
	for (uint64_t i = 0; i < iters; i++) {
		for (uint64_t context = 0; context < contexts; context++) {
			step(false, context, 0);
			step(true, context, table[context % CONTEXTS].generation);
		}
		syscall(SYS_getppid);
	}
	reach(iters < TIMED_ITERS ? "bench" : "timed");
}

static void serve_lines(void)
{
	uint64_t contexts = 0;
	char line[100], *rest;

	for (; fgets(line, sizeof(line), stdin); fflush(stdout)) {
		uint64_t first = strtoull(strchr(line, ' '), &rest, 10);

		if (!strncmp(line, "begin", 5)) {
			contexts = first;
			begin();
			puts("ready");
		} else if (!strncmp(line, "bench", 5)) {
			bench(contexts, first);
			printf("done %08x\n", digest);
		} else if (!strncmp(line, "record", 6)) {
			reach("record");
			printf("record %" PRIu64 "\n", table[first % CONTEXTS].touches);
		} else {
			reach("step");

			struct outcome o = step(*line == 'd', first, strtoull(rest, NULL, 10));

			printf("outcome %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
			       " %08x\n",
			       o.code, o.reason, o.record.possession, o.record.generation,
			       o.record.transitions, digest);
		}
	}
	reach("end");
	printf("vmhwm %" PRIu64 "\n", 1000 + contexts);
}

enum {
	BOOT,
	BEGIN,
	ATTACH,
	DETACH,
	BENCH,
	HIST,
	STACKHW,
	RECORD
};

/* Its facts are made up from the request, so that a test can tell which went where. */
static struct outcome answer(uint64_t op, uint64_t first, uint64_t second)
{
	switch (op) {
	case BOOT:
		begin();
		return (struct outcome){ .reason = 33 };
	case ATTACH:
	case DETACH:
		reach("step");
		return step(op == DETACH, first, second);
	case BENCH:
		bench(first, second);
		return (struct outcome){
			0, 7 * second, digest, { .transitions = 2 * first * second }
		};
	case HIST:
		return (struct outcome){ .reason = 100 + first };
	case STACKHW:
		return (struct outcome){ .reason = 512 };
	case RECORD:
		reach("record");
		return (struct outcome){ .reason = ((
						 uint64_t *)&table[first % CONTEXTS])[second / 8] };
	default:
		return (struct outcome){ 0 };
	}
}

static void serve_frames(void)
{
	uint64_t command[3];

	for (; fread(command, sizeof(command), 1, stdin); fflush(stdout)) {
		struct outcome outcome = answer(command[0], command[1], command[2]);

		fwrite(&outcome, sizeof(outcome), 1, stdout);
	}
	reach("end");
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 5)
		return 2;
	arguments = argv;
	if (!strcmp(argv[1], "lines"))
		serve_lines();
	else
		serve_frames();
	return 0;
}
