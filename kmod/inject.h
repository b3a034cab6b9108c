/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_INJECT_H
#define KCOST_INJECT_H

#include "kcost_ioctl.h"

struct kcost_injection;

/* Returns an ERR_PTR for a request that kcost_ioctl.h does not allow. */
struct kcost_injection *kcost_injection_start(const struct kcost_inject_request *request);

/* Ends the injection and frees it. */
struct kcost_inject_result kcost_injection_stop(struct kcost_injection *injection);

#endif
