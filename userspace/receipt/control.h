/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What follows from the interrupt control's readings. docs/control.md describes both. */
#ifndef KCOST_RECEIPT_CONTROL_H
#define KCOST_RECEIPT_CONTROL_H

#include <jansson.h>
#include <stdbool.h>

#include "base/shape.h"
#include "receipt/faults.h"
#include "receipt/finding.h"

#define CONTROL_MAX_RUNS 50000

/* The counters that a control can hold, in the order shown, ending in NULL. */
extern const char *const control_counters[];

/* Of raw.control. */
extern const struct shape control_shape;

/* Sets derived.control where raw has a control, and derived.fkc6 there and for every campaign. */
void control_derive(const json_t *raw, json_t *derived);

/* derived.control for a raw.control of the right shape. */
json_t *control_analyse(const json_t *control);

/* True if raw.control counted the user domain, live, in raw's host, boot and type of core. */
bool control_is_of_this_host(const json_t *raw);

/* raw.control against its own schedule, and against raw.host. */
void check_control(const json_t *raw, struct faults *faults);

/* F-KC-6, from the receipt's own `derived`, which may hold anything, and the recomputed one. */
struct finding control_judge(const json_t *raw, const json_t *stored, const json_t *recomputed);

#endif
