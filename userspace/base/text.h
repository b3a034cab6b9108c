/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_TEXT_H
#define KCOST_BASE_TEXT_H

#include <glib.h>
#include <jansson.h>
#include <stdarg.h>

/* Free each char * from here with g_free(). */

/* In a function that ends in `format, ...`: the text that those arguments make. */
#define TEXT_FORMATTED(format)                                      \
	__extension__({                                             \
		va_list arguments_;                                 \
		va_start(arguments_, format);                       \
		char *text_ = g_strdup_vprintf(format, arguments_); \
		va_end(arguments_);                                 \
		text_;                                              \
	})

/* A JSON string of any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *text_json(const char *bytes);
json_t *text_jsonf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line that is safe on a terminal: control and direction characters are spelled out. */
char *text_visible(const char *text);

/* The arguments as a shell would need them typed. */
char *text_command(char *const *arguments);

#endif
