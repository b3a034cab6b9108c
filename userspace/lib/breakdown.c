// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/breakdown.h"

#include <asm/unistd.h>
#include <string.h>

#include "lib/probes_parts.h"
#include "lib/scope.h"

#define NAME_SIZE 96

static const char *const syscall_names[KCOST_ROW_IRQ_KINDS] = {
#include "bpf/syscall_names.h"
	[KCOST_ROW_OTHER_SYSCALL] = "other",
};

static void add_table(const volatile struct kcost_breakdown_table *table, int64_t clock_offset_ns,
		      struct kcost_breakdown *snapshot)
{
	for (size_t row = 0; row < KCOST_BREAKDOWN_ROWS; row++) {
		snapshot->rows[row].count += table->rows[row].count;
		if (table->rows[row].time)
			snapshot->rows[row].ns +=
				kcost_stopwatch_read(&table->rows[row].time, clock_offset_ns);
	}
}

void kcost_breakdown_read(const struct kcost_watch *watch, struct kcost_breakdown *snapshot)
{
	const struct kcost_probes *probes = watch->probes;
	const struct kcost_tally_view *view = &watch->view;
	size_t first = view->records - probes->records;

	memset(snapshot, 0, sizeof(*snapshot));
	if (!probes->tables || first >= probes->threads.first_record)
		return;
	for (size_t cpu = 0; cpu < view->count; cpu++)
		if (view->records[cpu].cpu)
			add_table(&probes->tables[first + cpu], view->clock_offset_ns, snapshot);
}

/* "36:virtio1-req.0". Drivers choose these names, so only printable ASCII is kept. */
static void name_line(int line, char name[NAME_SIZE])
{
	KCOST_AUTO_FILE FILE *file = NULL;
	char handlers[NAME_SIZE - 16] = "";

	snprintf(name, NAME_SIZE, "/sys/kernel/irq/%d/actions", line);
	file = fopen(name, "re");
	if (!file || fscanf(file, "%79[ -~]", handlers) != 1)
		handlers[0] = '\0';
	snprintf(name, NAME_SIZE, "%d:%s", line, *handlers ? handlers : "irq");
}

static void name_row(int row, char name[NAME_SIZE])
{
	if (row >= KCOST_ROW_IRQ_LINES)
		name_line(row - KCOST_ROW_IRQ_LINES, name);
	else if (row >= KCOST_ROW_IRQ_KINDS)
		snprintf(name, NAME_SIZE, "%s", kcost_irq_kind_name(row - KCOST_ROW_IRQ_KINDS));
	else if (syscall_names[row])
		snprintf(name, NAME_SIZE, "%s", syscall_names[row]);
	else
		snprintf(name, NAME_SIZE, "syscall_%d", row); /* newer than our headers */
}

json_t *kcost_breakdown_json(const struct kcost_breakdown *begin, const struct kcost_breakdown *end)
{
	json_auto_t *result = json_pack("{s:{}, s:{}}", "syscalls", "irqs");

	for (int row = 0; row < KCOST_BREAKDOWN_ROWS; row++) {
		json_int_t count = (json_int_t)(end->rows[row].count - begin->rows[row].count);
		json_int_t ns = (json_int_t)(end->rows[row].ns - begin->rows[row].ns);
		const char *group = row < KCOST_ROW_IRQ_KINDS ? "syscalls" : "irqs";
		char name[NAME_SIZE];

		if (!count && ns <= 0)
			continue;
		name_row(row, name);
		if (json_object_set_new(
			    json_object_get(result, group), name,
			    json_pack("{s:I, s:I}", "count", count, "ns", ns > 0 ? ns : 0)))
			return NULL;
	}
	return json_incref(result);
}
