/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_RAW_H
#define KCOST_LIB_RAW_H

#include <jansson.h>
#include <stdint.h>

/* Starts the receipt's clock, and fills kind, tool, started, counters and host. */
json_t *kcost_raw_new(const char *kind);

/* CLOCK_MONOTONIC since the last kcost_raw_new(). */
int64_t kcost_raw_now_ns(void);

/* Declares a column that the meter does not read, from the column table; why and remedy may be
 * NULL. */
void kcost_raw_column(json_t *raw, const char *name, const char *source, const char *why,
		      const char *remedy);

#endif
