/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* For writing nested shapes in place. */
#ifndef KCOST_RECEIPT_SHORTHAND_H
#define KCOST_RECEIPT_SHORTHAND_H

#include "base/shape.h"

#define CHOICES(...) .choices = ((const char *const[]){ __VA_ARGS__, NULL })
#define KEYS(...) \
	SHAPE_OBJECT, .open = true, .inner = ((const struct shape[]){ __VA_ARGS__, { 0 } })
#define EACH(...) .inner = (&(const struct shape){ NULL, __VA_ARGS__ })
#define MAYBE .optional = true
#define MAYBE_NULL .optional = true, .nullable = true
#define TEXTS SHAPE_ARRAY, EACH(SHAPE_TEXT)

#endif
