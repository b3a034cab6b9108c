/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_DOCUMENT_H
#define KCOST_BASE_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

/* Reads a whole file or pipe of at most limit bytes. Free the text with g_free(). */
int file_read(const char *path, size_t limit, char **text, size_t *size);

/* Reads strict JSON, with or without a byte order mark. An error names the file, line and cause. */
int document_load(const char *path, size_t limit, json_t **document);

/* Follows a path such as "raw.host.kernel". Missing parts give NULL, 0, NaN or false. */
json_t *value_at(const json_t *object, const char *path);
const char *text_at(const json_t *object, const char *path);
json_int_t integer_at(const json_t *object, const char *path);
double number_at(const json_t *object, const char *path);
bool true_at(const json_t *object, const char *path);

/* The array or object under a key, made if it is missing. */
json_t *array_under(json_t *object, const char *key);
json_t *object_under(json_t *object, const char *key);

/* The first object of an array that has this text under the key, or NULL. */
json_t *find_by_text(const json_t *array, const char *key, const char *text);
bool has_text(const json_t *array, const char *text);

#endif
