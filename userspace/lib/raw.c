// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/raw.h"

#include <assert.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/columns.h"
#include "lib/machine.h"
#include "lib/members.h"

static uint64_t origin_ns;

static json_t *header(const char *kind, json_t *host)
{
	time_t now = time(NULL);
	char started[32];
	struct tm utc;

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	return json_pack("{ss s{ss si} ss ss so s{} s{}}", "kind", kind, "tool", "version",
			 KCOST_VERSION, "method", KCOST_METHOD, "started", started, "counters",
			 "measured", "host", host, "sources", "columns");
}

json_t *kcost_raw_header(const char *kind)
{
	return header(kind, kcost_machine_describe());
}

json_t *kcost_raw_unsaved(const char *kind)
{
	origin_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	return header(kind, kcost_machine_glance());
}

json_t *kcost_raw_new(const char *kind)
{
	origin_ns = kcost_clock_ns(CLOCK_MONOTONIC);
	return kcost_raw_header(kind);
}

int64_t kcost_raw_time_ns(uint64_t monotonic_ns)
{
	return monotonic_ns - origin_ns;
}

int64_t kcost_raw_now_ns(void)
{
	return kcost_raw_time_ns(kcost_clock_ns(CLOCK_MONOTONIC));
}

void kcost_raw_column(json_t *raw, const char *name, const char *source)
{
	const struct kcost_column *column = kcost_column_find(name);

	assert(column);
	kcost_column_declare(raw, column, source);
}

void kcost_raw_flag(json_t *run, const char *flag)
{
	json_t *flags = array_under(run, "flags"), *known;
	size_t i;

	json_array_foreach(flags, i, known)
		if (strcmp(json_string_value(known), flag) == 0)
			return;
	json_array_append_new(flags, json_string(flag));
}
