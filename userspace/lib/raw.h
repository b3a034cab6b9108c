/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_RAW_H
#define KCOST_LIB_RAW_H

#include <jansson.h>
#include <stdint.h>

#define KCOST_FORMAT 1
#define KCOST_METHOD 1

/* Starts the receipt's clock, and fills kind, tool, started, counters and host. */
json_t *kcost_raw_new(const char *kind);

/* The same for a receipt that is only printed. It skips the host's facts, which take 30 files. */
json_t *kcost_raw_unsaved(const char *kind);

/* The same for a caller that keeps its own clock, as several may in one process. */
json_t *kcost_raw_header(const char *kind);

/* CLOCK_MONOTONIC since the last kcost_raw_new(). */
int64_t kcost_raw_now_ns(void);
int64_t kcost_raw_time_ns(uint64_t monotonic_ns);

/* Declares a column that the meter does not read, from the column table. */
void kcost_raw_column(json_t *raw, const char *name, const char *source);

/* Adds a word to the run's flags, once. */
void kcost_raw_flag(json_t *run, const char *flag);

#endif
