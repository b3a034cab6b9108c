/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_DOCUMENT_H
#define KCOST_BASE_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

#include "lib/members.h"

/* Reads strict JSON, with or without a byte order mark. An error names the file, line and cause. */
int document_load(const char *path, size_t limit, json_t **document);

/* Compact and with sorted keys, as it is signed. Free it with free(). */
char *document_canonical(const json_t *document);

/* Of that form. Free it with g_free(). */
char *document_sha256(const json_t *document);

/* Follows a path such as "raw.host.kernel". Missing parts give NULL, 0, NaN or false. */
json_t *value_at(const json_t *object, const char *path);
const char *text_at(const json_t *object, const char *path);
json_int_t integer_at(const json_t *object, const char *path);
double number_at(const json_t *object, const char *path);
bool true_at(const json_t *object, const char *path);
bool text_is(const json_t *object, const char *path, const char *text);

/* An object's keys in order. Free the array alone, with g_free(). */
const char **sorted_keys(const json_t *object);

/* The first object of an array that has this text under the key, or NULL. */
json_t *find_by_text(const json_t *array, const char *key, const char *text);
bool has_text(const json_t *array, const char *text);

/* True if one of the arrays in `sets` has just these texts, in any order. */
bool has_text_set(const json_t *sets, const json_t *texts);

#endif
