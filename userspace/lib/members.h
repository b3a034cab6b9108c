/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The array or object under a key, borrowed. It is made empty if it is missing. */
#ifndef KCOST_LIB_MEMBERS_H
#define KCOST_LIB_MEMBERS_H

#include <jansson.h>

static inline json_t *array_under(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}

static inline json_t *object_under(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

#endif
