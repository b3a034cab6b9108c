/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* An event can open and then count nothing, or something else. These find out before it is used. */
#ifndef KCOST_LIB_SELF_TEST_H
#define KCOST_LIB_SELF_TEST_H

#include "lib/events.h"

/* Both run on the calling thread, which must be on a core of the events' PMU. */

/*
 * Counts work that is known to trigger the event, and fails with KCOST_UNAVAILABLE if the event
 * cannot be opened, never gets a counter, counts nothing, or is over 1 % off a known count. An
 * event with no known trigger passes with 1 if it counted nothing.
 */
int kcost_self_test(const struct kcost_event *event);

/*
 * The same test, of all the events at once: a hypervisor can offer more counters than its host has
 * free, and the last ones then run but read 0. Returns a bit for each event that passed unproven.
 */
int kcost_try_group(const struct kcost_event *events, int count);

#endif
