/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_FORMAT_H
#define KCOST_RECEIPT_FORMAT_H

#include <jansson.h>

/* The newest of each that this release reads. Whatever changes `derived` needs a new method. */
enum {
	RECEIPT_FORMAT = 1,
	RECEIPT_METHOD = 1
};

/* Checks every part of `raw` that is read here, and makes whole reals in it integers. */
int format_check(json_t *receipt, const char *name);

#endif
