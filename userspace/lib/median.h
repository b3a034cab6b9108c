/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_MEDIAN_H
#define KCOST_LIB_MEDIAN_H

#include <stdint.h>
#include <stdlib.h>

static inline int kcost_by_value(const void *first, const void *second)
{
	uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;

	return (a > b) - (a < b);
}

/* Of one value or more, which it sorts; the upper of two in the middle. libkcost has no GSL. */
static inline uint64_t kcost_median(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), kcost_by_value);
	return values[count / 2];
}

#endif
