/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_MACHINE_H
#define KCOST_LIB_MACHINE_H

#include <jansson.h>
#include <stdbool.h>

/* raw.host: the facts that bear on a count. What cannot be read is null. */
json_t *kcost_machine_describe(void);

/* Only the fact that gives an emulated CPU away. */
json_t *kcost_machine_glance(void);

/* False too where the CPU does not say. */
bool kcost_machine_is_guest(void);

#endif
