/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_WATCH_H
#define KCOST_WATCH_H

#include <linux/mm_types.h>

#include "bpf/tally.h"
#include "kcost_ioctl.h"

struct kcost_watch;

/* Fills in the request's outputs, or returns an ERR_PTR. */
struct kcost_watch *kcost_watch_start(struct kcost_watch_request *request);
void kcost_watch_stop(struct kcost_watch *watch);
int kcost_watch_map(struct kcost_watch *watch, struct vm_area_struct *vma);

/* For the hooks. Adds one to the field at this offset, for each watch on the current task. */
void kcost_count_at(size_t offset);
#define kcost_count(field) kcost_count_at(offsetof(struct kcost_tally, field))

/* For the hooks. Starts the watches that wait for the current task to exec. */
void kcost_note_exec(void);

#endif
