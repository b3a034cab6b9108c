/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_CACHE_H
#define KCOST_MEASURE_CAMPAIGN_CACHE_H

#include <jansson.h>
#include <stdbool.h>

#include "lib/scope.h"

/*
 * A folder of the cache that one kcost holds at a time. Whatever is written there is written by a
 * command that runs as the invoking user, so that root neither owns nor follows anything in it.
 */
struct slot {
	char *folder;
	char *out;    /* {out} */
	char *shared; /* {cache} */
	int lock;
};

#define SLOT_AUTO KCOST_CLEANUP(slot_end)

/* Waits for the slot that belongs to this key. */
int slot_take(const json_t *key, struct slot *slot);
void slot_end(struct slot *slot);

/* Empties `out`, and forgets that it was finished. */
int slot_clear(const struct slot *slot);

/* The mark is made last, so a build that was cut short has none. */
int slot_mark(const struct slot *slot, const char *mark);
bool slot_has_mark(const struct slot *slot, const char *mark);

#endif
