/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_RECEIPT_H
#define KCOST_RECEIPT_RECEIPT_H

#include <jansson.h>

/* A whole receipt: the format, raw, and what derives from it. */
int receipt_assemble(json_t *raw, json_t **receipt);

/* Reads a receipt and checks its shape. Fails with KCOST_BAD_INPUT. */
int receipt_load(const char *path, json_t **receipt);

#endif
