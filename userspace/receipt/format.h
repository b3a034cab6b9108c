/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_FORMAT_H
#define KCOST_RECEIPT_FORMAT_H

#include <jansson.h>

#include "base/shape.h"

/* A whole receipt, less `derived` and the parts below. The published schema is made from these. */
extern const struct shape receipt_shape;

/* Keys of `raw` whose shapes live with the code that reads them. It ends with { 0 }. */
extern const struct raw_part {
	const char *key;
	const struct shape *shape;
} raw_parts[];

/* Checks every part of `raw` that is read here, and makes whole reals in it integers. */
int format_check(json_t *receipt, const char *name);

#endif
