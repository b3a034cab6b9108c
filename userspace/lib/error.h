/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_ERROR_H
#define KCOST_LIB_ERROR_H

#include <kcost.h>

/* Failures that only the tool meets; they continue enum kcost_status. */
enum {
	KCOST_FINDING = -100,	     /* a gate, a census or a check did not hold */
	KCOST_SUBJECT_FAILED = -101, /* it crashed, hung or talked nonsense */
	KCOST_SUBJECT_STOPPED = -102,
	KCOST_NOT_FOUND = -103,
	KCOST_CANNOT_EXECUTE = -104,
	KCOST_INTERRUPTED = -105,
};

/* Sets kcost_error(). The arguments may include kcost_error(), and %m works. */
void kcost_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A macro, so that analysers see which code comes back. */
#define kcost_fail(code, ...) (kcost_set_error(__VA_ARGS__), (code))

/* Returns from the calling function if the call failed. */
#define KCOST_TRY(call)                 \
	do {                            \
		int status_ = (call);   \
		if (status_ < 0)        \
			return status_; \
	} while (0)

#endif
