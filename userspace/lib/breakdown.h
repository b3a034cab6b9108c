/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* System time by syscall, and interrupt time by source, for a tree's window. */
#ifndef KCOST_LIB_BREAKDOWN_H
#define KCOST_LIB_BREAKDOWN_H

#include <jansson.h>

#include "bpf/probes.h"
#include "lib/probes.h"

/* 48 KiB. */
struct kcost_breakdown {
	struct {
		uint64_t count, ns;
	} rows[KCOST_BREAKDOWN_ROWS];
};

/*
 * A snapshot with no syscall or allocation. It takes microseconds, so take it just outside the
 * window. All zero for a thread's watch, or without KCOST_PROBES_BREAKDOWN.
 */
void kcost_breakdown_read(const struct kcost_watch *watch, struct kcost_breakdown *snapshot);

/*
 * {"syscalls": {NAME: {"count", "ns"}}, "irqs": {SOURCE: {"count", "ns"}}} of what happened between
 * two snapshots. A syscall that began before the window has time but no count. NULL without memory.
 */
json_t *kcost_breakdown_json(const struct kcost_breakdown *begin,
			     const struct kcost_breakdown *end);

#endif
