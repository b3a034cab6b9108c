// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* ref-c: the reference step behind the lines protocol (docs/adding-a-row.md). */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "step.h"

struct row {
	struct lineage *table;
	uint32_t n;
	uint32_t digest;
};

static void begin(struct row *row, uint32_t n)
{
	free(row->table);
	*row = (struct row){ calloc(n, sizeof(*row->table)), n, FRESH_DIGEST };
	if (!row->table)
		err(1, "%" PRIu32 " contexts", n);
	for (uint32_t context = 0; context < n; context++)
		lineage_begin(&row->table[context], context);
	puts("ready");
}

static struct lineage *lineage_of(const struct row *row, uint64_t context)
{
	if (context >= row->n)
		errx(1, "context %" PRIu64 " has not begun", context);
	return &row->table[context];
}

static void apply(struct row *row, enum op op, uint64_t context, uint64_t gen_at_attach)
{
	struct lineage *lineage = lineage_of(row, context);
	struct verdict verdict = step(lineage, op, gen_at_attach, &row->digest);

	printf("outcome %" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %08" PRIx32
	       "\n",
	       verdict.code, verdict.reason, lineage->possession, lineage->generation,
	       lineage->transitions, row->digest);
}

static void print_record(const struct lineage *lineage)
{
	const unsigned char *bytes = (const unsigned char *)lineage;

	printf("record ");
	for (size_t i = 0; i < sizeof(*lineage); i++)
		printf("%02x", bytes[i]);
	putchar('\n');
}

static void bench(struct row *row, uint64_t iters)
{
	for (uint64_t i = 0; i < iters; i++)
		step_each(row->table, row->n, &row->digest);
	printf("done %08" PRIx32 "\n", row->digest);
}

static void answer(struct row *row, char *line)
{
	char *rest = line;
	const char *verb = strsep(&rest, " ");

	if (!rest)
		errx(1, "a request needs a number: %s", verb);

	uint64_t first = strtoull(rest, &rest, 10);

	if (!strcmp(verb, "bench"))
		bench(row, first);
	else if (!strcmp(verb, "begin"))
		begin(row, (uint32_t)first);
	else if (!strcmp(verb, "attach"))
		apply(row, ATTACH, first, 0);
	else if (!strcmp(verb, "detach"))
		apply(row, DETACH, first, strtoull(rest, NULL, 10));
	else if (!strcmp(verb, "record"))
		print_record(lineage_of(row, first));
	else
		errx(1, "unknown request: %s", verb);
}

static void print_vmhwm(void)
{
	static const char key[] = "VmHWM:";
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	if (!status)
		err(1, "/proc/self/status");
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			printf("vmhwm %lu\n", strtoul(line + strlen(key), NULL, 10));
	fclose(status);
}

int main(void)
{
	struct row row = { 0 };
	char line[128];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin))
		answer(&row, line);
	print_vmhwm();
	free(row.table);
	return 0;
}
