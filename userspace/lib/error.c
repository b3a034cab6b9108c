// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __thread char last_error[2048];

void kcost_set_error(const char *format, ...)
{
	char message[sizeof(last_error)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	memcpy(last_error, message, strlen(message) + 1);
}

const char *kcost_error(void)
{
	return last_error;
}
