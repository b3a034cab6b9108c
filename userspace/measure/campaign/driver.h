/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_DRIVER_H
#define KCOST_MEASURE_CAMPAIGN_DRIVER_H

#include <glib.h>

#include "measure/campaign/build.h"
#include "measure/campaign/vectors.h"
#include "measure/process.h"

/* A row's process, and the talk with it. */
struct link {
	const struct row *row;
	const struct driver *driver;
	struct process process;
	int timeout_ms; /* for each reply */

	/* What the row has told so far. */
	uint64_t contexts;
	char digest[DIGEST_MAX + 1]; /* of the last bench; empty if it gives none */
	json_t *facts;		     /* vmhwm_bytes, rdtsc_ticks and image, where it gives them */
};

/* One protocol. A row that breaks it gives KCOST_SUBJECT_FAILED. */
struct driver {
	bool begins_again; /* begin() works more than once in a process */
	int (*begin)(struct link *link);
	int (*step)(struct link *link, const struct op *op, struct outcome *outcome);
	/* Appends the whole record as text, or nothing if the row cannot show it. */
	int (*record)(struct link *link, uint64_t context, GString *text);
	/* One command and its reply, and no more: the window is open. */
	int (*bench)(struct link *link, uint64_t iters);
	/* Asks for what a row tells last, and closes its input. */
	int (*finish)(struct link *link);
};

extern const struct driver lines_driver, frames_driver;

#define LINK_AUTO KCOST_CLEANUP(link_end)

/* Starts the build, or argv in its place, and holds it before its exec. */
int link_start(struct link *link, const struct build *build, char *const *argv, int timeout_ms);

/* Lets it exec. */
int link_release(struct link *link);

/* Gives it this many fresh contexts. */
int link_begin(struct link *link, uint64_t contexts);

/* Ends the talk and waits for a clean exit. */
int link_finish(struct link *link);
void link_end(struct link *link);

/* For drivers: when a reply asked for now is overdue, and some bytes of it before then. */
int64_t link_deadline(const struct link *link);
int link_receive(struct link *link, void *buffer, size_t size, int64_t deadline);

/* For drivers: fails unless a receipt can hold the number. */
int link_check_number(const char *name, uint64_t number);

#endif
