// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <signal.h>
#include <stdarg.h>

#include "base/text.h"
#include "cli/cli.h"

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *line = text_visible(message);

	fprintf(stderr, "kcost: %s\n", line);
}
