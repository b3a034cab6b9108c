// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

long option_integer(struct argp_state *state, const char *option, const char *text, long min,
		    long max)
{
	g_autofree char *visible = text_visible(text);
	gint64 value = 0;

	if (!g_ascii_string_to_signed(text, 10, min, max, &value, NULL))
		argp_error(state, "%s takes a whole number from %ld to %ld, not \"%s\"", option,
			   min, max, visible);
	return value;
}

bool option_counters(struct argp_state *state, const char *text)
{
	if (strcmp(text, "simulated") != 0 && strcmp(text, "measured") != 0)
		argp_error(state, "--counters takes \"measured\" or \"simulated\"");
	return !strcmp(text, "simulated");
}
