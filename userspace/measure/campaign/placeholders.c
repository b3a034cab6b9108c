// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <stdbool.h>

#include "lib/scope.h"
#include "measure/campaign/placeholders.h"

char *expand_text(const char *text, const struct placeholders *values)
{
	g_autofree char *n = values->n ? g_strdup_printf("%lld", values->n) : NULL;
	const char *const table[][2] = {
		{ "{out}", values->out },
		{ "{cache}", values->cache },
		{ "{mutant}", values->mutant },
		{ "{n}", n },
	};
	GString *result = g_string_new(NULL);

	/* One pass, so that braces in a folder's name are not taken for a placeholder. */
	while (*text) {
		size_t i = 0;

		while (i < KCOST_COUNT(table) &&
		       !(table[i][1] && !strncmp(text, table[i][0], strlen(table[i][0]))))
			i++;
		if (i == KCOST_COUNT(table)) {
			g_string_append_c(result, *text++);
			continue;
		}
		g_string_append(result, table[i][1]);
		text += strlen(table[i][0]);
	}
	return g_string_free(result, false);
}

char **expand_command(const json_t *command, const struct placeholders *values)
{
	char **argv = g_new0(char *, json_array_size(command) + 1);
	const json_t *argument;
	size_t i;

	json_array_foreach(command, i, argument)
		argv[i] = expand_text(json_string_value(argument), values);
	return argv;
}

json_t *expand_environment(json_t *environment, const struct placeholders *values)
{
	json_t *result = json_object(), *value;
	const char *name;

	json_object_foreach(environment, name, value) {
		g_autofree char *text = expand_text(json_string_value(value), values);

		/* A folder's name need not be UTF-8, and this never reaches a receipt. */
		json_object_set_new(result, name, json_string_nocheck(text));
	}
	return result;
}
