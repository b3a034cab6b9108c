/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_TEXT_H
#define KCOST_BASE_TEXT_H

#include <jansson.h>

/* Free each char * from here with g_free(). */

/* A JSON string of any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *text_json(const char *bytes);
json_t *text_jsonf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line that is safe on a terminal: control and direction characters are spelled out. */
char *text_visible(const char *text);

/* The arguments as a shell would need them typed. */
char *text_command(char *const *arguments);

#endif
