/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_RECEIPT_H
#define KCOST_RECEIPT_RECEIPT_H

#include <jansson.h>

/* A whole receipt: the format, raw, and what derives from it. The caller keeps its raw. */
int receipt_assemble(json_t *raw, json_t **receipt);

/* Reads a receipt and checks its shape. Fails with KCOST_BAD_INPUT. */
int receipt_load(const char *path, json_t **receipt);

/* The same for a document in memory; the name is for messages. */
int receipt_accept(json_t *receipt, const char *name);

/*
 * Fails with KCOST_FINDING, naming the JSON path, unless the figures of a loaded receipt follow
 * from consistent readings. After it, `derived` has the documented shape.
 */
int receipt_check_figures(const json_t *receipt, const char *name);

#endif
