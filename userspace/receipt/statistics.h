/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_STATISTICS_H
#define KCOST_RECEIPT_STATISTICS_H

#include <jansson.h>
#include <stddef.h>

/* A sample of one value or more. */
struct sample {
	size_t count;
	double median, mean, min, max;
	double deviation; /* the sample standard deviation; 0 for one value */
	double rsd; /* deviation over |mean|: 0 when all are equal, else NaN for a mean of 0 */
	double mad; /* 1.4826 x the median absolute deviation */
	double low, high; /* the median's 95 % interval by ranks; min and max under 9 values */
};

/* Sorts the values. */
struct sample sample_of(double *values, size_t count);

/* How far normal noise moves the median of that many values, as a standard error. */
double median_error(double deviation, size_t count);

/* JSON has no NaN or infinity, so those become null. */
json_t *real_or_null(double value);

#endif
