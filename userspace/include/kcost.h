/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_INCLUDE_KCOST_H
#define KCOST_INCLUDE_KCOST_H

#define KCOST_API __attribute__((visibility("default")))

enum kcost_status {
	KCOST_OK = 0,
	KCOST_BAD_INPUT = -1,
	KCOST_SYSTEM = -2,
	KCOST_UNAVAILABLE = -3,
};

/* The cause and remedy of the calling thread's last failure. */
KCOST_API const char *kcost_error(void);

#endif
