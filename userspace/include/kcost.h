/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * libkcost: what a region of your own code costs in user mode, and what the kernel does meanwhile.
 * See libkcost(3).
 *
 *	kcost_open(NULL, &session);
 *	kcost_region_get(session, "parse", &region);
 *	kcost_begin(region);
 *	parse();
 *	kcost_end(region);
 *	kcost_read(region, "syscalls", &count);
 *	kcost_close(session);
 *
 * A function that returns int returns 0 or a negative enum kcost_status. None prints.
 */
#ifndef KCOST_INCLUDE_KCOST_H
#define KCOST_INCLUDE_KCOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KCOST_API __attribute__((visibility("default")))

enum kcost_status {
	KCOST_OK = 0,
	KCOST_BAD_INPUT = -1,
	KCOST_SYSTEM = -2,	/* memory or descriptors ran out, or a system call failed */
	KCOST_UNAVAILABLE = -3, /* there is no such reading, which is not the same as 0 */
};

enum kcost_flags {
	KCOST_NO_PROBES = 1,	  /* use neither the eBPF probes nor kcost.ko */
	KCOST_NO_COUNTERS = 2,	  /* leave the PMU alone */
	KCOST_ALLOW_SYSCALLS = 4, /* gain columns that take syscalls at a region's edges */
};

struct kcost_options {
	unsigned int flags;
	int pass;		   /* which share of the counters, if the PMU cannot hold all */
	const char *const *events; /* extra columns by libpfm4 name, ending in NULL; or NULL */
};

struct kcost_session;
struct kcost_region;

/* The cause and remedy of the calling thread's last failure. */
KCOST_API const char *kcost_error(void);

/* options may be NULL. A source that is missing or denied costs its columns, and is no failure. */
KCOST_API int kcost_open(const struct kcost_options *options, struct kcost_session **session);

/* Frees the session and its regions. NULL is harmless, and so is a call in a child of fork(). */
KCOST_API void kcost_close(struct kcost_session *session);

/* The calling thread's region of this name, made at the first call. The session owns it. */
KCOST_API int kcost_region_get(struct kcost_session *session, const char *name,
			       struct kcost_region **region);

/*
 * Open and close a window, on the region's own thread. Windows add up. Regions may nest and
 * overlap; a region that is entered recursively counts its outermost window.
 */
KCOST_API int kcost_begin(struct kcost_region *region);
KCOST_API int kcost_end(struct kcost_region *region);

/* Forgets the region's finished windows. */
KCOST_API int kcost_reset(struct kcost_region *region);

/* The column's sum over the finished windows, or with "windows" their number. From any thread. */
KCOST_API int kcost_read(const struct kcost_region *region, const char *column, uint64_t *value);

/* What one empty window reads in this column. It is never subtracted. */
KCOST_API int kcost_overhead(const struct kcost_session *session, const char *column,
			     uint64_t *value);

/* The names of the session's columns, absent ones included, from 0 until NULL. */
KCOST_API const char *kcost_column_name(const struct kcost_session *session, size_t index);

/* Writes every thread's regions as a receipt for `kcost report`, whole or not at all. */
KCOST_API int kcost_save_receipt(struct kcost_session *session, const char *path);

#ifdef __cplusplus
}
#endif

#endif
