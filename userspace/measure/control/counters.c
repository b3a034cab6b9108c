// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/counters.h"

#include <glib.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/group.h"
#include "lib/known_work.h"
#include "lib/self_test.h"
#include "receipt/control.h"

#define QUIET_RUNS 5
#define QUIET_TURNS 1000000

static json_int_t count_in_loop(const struct kcost_event *event, uint64_t turns)
{
	if (event->trigger == KCOST_TRIGGER_TWICE_A_TURN)
		return turns * KCOST_KNOWN_LOOP_INSTRUCTIONS;
	return event->trigger == KCOST_TRIGGER_ONCE_A_TURN ? turns : 0;
}

/* The evidence that the counter counts instructions, for an auditor to judge again. */
static int record_quiet_runs(const struct kcost_event *instructions, json_t *control)
{
	KCOST_AUTO_GROUP struct kcost_group group = { 0 };
	json_auto_t *counts = json_array();

	KCOST_TRY(kcost_group_open(instructions, 1, KCOST_THIS_THREAD, &group));
	for (int run = 0; run < QUIET_RUNS; run++) {
		struct kcost_counts begin, end;

		KCOST_TRY(kcost_group_read(&group, &begin));
		kcost_known_loop(QUIET_TURNS);
		KCOST_TRY(kcost_group_read(&group, &end));
		json_array_append_new(counts, json_integer(end.values[0] - begin.values[0]));
	}
	json_object_set_new(control, "self_test",
			    json_pack("{sI sO}", "expected",
				      count_in_loop(instructions, QUIET_TURNS), "counts", counts));
	return 0;
}

static int add_counter(const char *name, int cpu, bool count_kernel, json_t *control,
		       struct counters *counters)
{
	struct kcost_event *event = &counters->events[counters->count];
	struct kcost_pmu pmu;

	KCOST_TRY(kcost_pmu_of_cpu(cpu, &pmu));
	KCOST_TRY(kcost_event_find(name, &pmu, event));
	KCOST_TRY(kcost_self_test(event));
	if (!counters->count)
		KCOST_TRY(record_quiet_runs(event, control));
	if (count_kernel) {
		event->kernel = true;
		g_strlcat(event->name, ", and in the kernel", sizeof(event->name));
	}
	KCOST_TRY(kcost_try_group(counters->events, counters->count + 1));
	counters->names[counters->count++] = name;
	return 0;
}

static json_t *absent_because(const char *error)
{
	g_auto(GStrv) parts = g_strsplit(error, "; ", 2);

	return json_pack("{so so*}", "why", text_json(parts[0]), "remedy",
			 parts[1] ? text_json(parts[1]) : NULL);
}

int counters_choose(int cpu, uint64_t turns, bool count_kernel, json_t *control,
		    struct counters *counters)
{
	json_t *described = object_under(control, "counters");

	counters->count = 0;
	for (const char *const *name = control_counters; *name; name++) {
		const struct kcost_event *event = &counters->events[counters->count];
		int status = add_counter(*name, cpu, count_kernel, control, counters);

		if (status != KCOST_UNAVAILABLE)
			KCOST_TRY(status);
		json_object_set_new(described, *name,
				    status ? absent_because(kcost_error())
					   : json_pack("{sI so}", "expected",
						       count_in_loop(event, turns), "event",
						       text_json(event->name)));
		if (!counters->count)
			break;
	}
	return 0;
}
