/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_EMULATION_H
#define KCOST_RECEIPT_EMULATION_H

#include <jansson.h>
#include <stdbool.h>

/* True if the receipt's counts and times are those of a CPU that QEMU emulates. */
bool is_emulated(const json_t *raw);

#endif
