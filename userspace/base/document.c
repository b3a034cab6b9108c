// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "lib/error.h"
#include "lib/scope.h"

static const char *syntax_remedy(const json_error_t *error)
{
	switch (json_error_code(error)) {
	case json_error_premature_end_of_input:
		return "the file is cut short; get a whole copy";
	case json_error_invalid_utf8:
		return "save it as UTF-8";
	case json_error_stack_overflow:
		return "no file of kcost's nests so deeply";
	case json_error_duplicate_key:
		return "keep one of the two";
	default:
		return "it must be strict JSON: straight double quotes, plain spaces, no comments, "
		       "no trailing commas";
	}
}

int document_load(const char *path, size_t limit, json_t **document)
{
	g_autofree char *text = NULL;
	json_error_t error;
	size_t size;

	KCOST_TRY(file_read(path, limit, &text, &size));

	size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;

	if (memchr(text, 0, MIN(size, 4)))
		return kcost_fail(KCOST_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8",
				  path);
	if (mark + strspn(text + mark, " \t\r\n") == size)
		return kcost_fail(KCOST_BAD_INPUT, "%s is empty; it should hold a JSON object",
				  path);
	*document = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
	if (!*document)
		return kcost_fail(KCOST_BAD_INPUT, "%s:%d:%d: %s; %s", path, error.line,
				  error.column, error.text, syntax_remedy(&error));
	return 0;
}

char *document_canonical(const json_t *document)
{
	return json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS);
}

char *document_sha256(const json_t *document)
{
	KCOST_AUTO_FREE char *text = document_canonical(document);

	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

json_t *value_at(const json_t *object, const char *path)
{
	for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
		object = json_object_getn(object, path, dot - path);
	return json_object_get(object, path);
}

const char *text_at(const json_t *object, const char *path)
{
	return json_string_value(value_at(object, path));
}

json_int_t integer_at(const json_t *object, const char *path)
{
	return json_integer_value(value_at(object, path));
}

double number_at(const json_t *object, const char *path)
{
	const json_t *value = value_at(object, path);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

bool true_at(const json_t *object, const char *path)
{
	const json_t *value = value_at(object, path);

	return json_is_true(value);
}

bool text_is(const json_t *object, const char *path, const char *text)
{
	return !g_strcmp0(text_at(object, path), text);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **sorted_keys(const json_t *object)
{
	const char **keys = g_new0(const char *, json_object_size(object) + 1), *key;
	size_t count = 0;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		keys[count++] = key;
	qsort(keys, count, sizeof(*keys), by_text);
	return keys;
}

json_t *find_by_text(const json_t *array, const char *key, const char *text)
{
	json_t *item;
	size_t i;

	json_array_foreach(array, i, item)
		if (text && !g_strcmp0(text_at(item, key), text))
			return item;
	return NULL;
}

bool has_text(const json_t *array, const char *text)
{
	json_t *item;
	size_t i;

	json_array_foreach(array, i, item)
		if (text && !g_strcmp0(json_string_value(item), text))
			return true;
	return false;
}

static bool is_subset(const json_t *part, const json_t *whole)
{
	json_t *text;
	size_t i;

	json_array_foreach(part, i, text)
		if (!has_text(whole, json_string_value(text)))
			return false;
	return true;
}

bool has_text_set(const json_t *sets, const json_t *texts)
{
	json_t *set;
	size_t i;

	json_array_foreach(sets, i, set)
		if (is_subset(texts, set) && is_subset(set, texts))
			return true;
	return false;
}
