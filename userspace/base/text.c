// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/text.h"

#include <string.h>

json_t *text_json(const char *bytes)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, -1);

	return json_string(valid);
}

json_t *text_jsonf(const char *format, ...)
{
	g_autofree char *text = TEXT_FORMATTED(format);
	return text_json(text);
}

char *text_visible(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *visible = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		switch (g_unichar_type(character)) {
		case G_UNICODE_CONTROL:
			g_string_append_printf(visible, "\\x%02x", character);
			break;
		case G_UNICODE_FORMAT:
		case G_UNICODE_LINE_SEPARATOR:
		case G_UNICODE_PARAGRAPH_SEPARATOR:
			g_string_append_printf(visible, "\\u%04x", character);
			break;
		default:
			g_string_append_unichar(visible, character);
		}
	}
	return g_string_free(visible, FALSE);
}

char *text_command(char *const *arguments)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_{}";
	GString *line = g_string_new(NULL);

	for (; *arguments; arguments++) {
		const char *word = *arguments;
		g_autofree char *quoted = g_shell_quote(word);

		if (line->len)
			g_string_append_c(line, ' ');
		g_string_append(line, *word && !word[strspn(word, plain)] ? word : quoted);
	}
	return g_string_free(line, FALSE);
}
