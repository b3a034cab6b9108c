// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/finding.h"

#include <glib.h>
#include <stdarg.h>

struct finding finding_new(enum judgement judgement, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *evidence = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return (struct finding){ judgement, evidence };
}
