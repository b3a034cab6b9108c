/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_INVOKER_H
#define KCOST_LIB_INVOKER_H

#include <stdbool.h>
#include <sys/types.h>

/* True under sudo, with the user who invoked it. */
bool kcost_invoker(uid_t *user, gid_t *group);

#endif
