// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/shape.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "lib/error.h"

/* A chain up to the root, spelled out only when something is wrong. */
struct place {
	const struct place *parent;
	const char *key; /* the file's name at the root; NULL for an item of an array */
	size_t index;
};

static void spell(GString *text, const struct place *place)
{
	if (!place->parent) {
		g_string_append_printf(text, "%s: ", place->key);
		return;
	}
	spell(text, place->parent);
	if (place->key)
		g_string_append_printf(text, "%s%s", place->parent->parent ? "." : "", place->key);
	else
		g_string_append_printf(text, "[%zu]", place->index);
}

__attribute__((format(printf, 2, 3))) static int refuse(const struct place *place,
							const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	va_list arguments;

	spell(text, place);
	g_string_append(text, place->parent ? " " : "the top level ");
	va_start(arguments, format);
	g_string_append_vprintf(text, format, arguments);
	va_end(arguments);
	return kcost_fail(KCOST_BAD_INPUT, "%s", text->str);
}

bool is_whole_real(const json_t *value)
{
	return json_is_real(value) && fabs(json_real_value(value)) <= LARGEST_INTEGER &&
	       json_real_value(value) == trunc(json_real_value(value));
}

/* NULL when the type fits, else what was wanted. */
static const char *type_wanted(const json_t *value, enum shape_type type)
{
	switch (type) {
	case SHAPE_TEXT:
		return json_is_string(value) ? NULL : "a string";
	case SHAPE_INTEGER:
		return json_is_integer(value) ? NULL : "an integer";
	case SHAPE_NUMBER:
		return json_is_number(value) ? NULL : "a number";
	case SHAPE_BOOLEAN:
		return json_is_boolean(value) ? NULL : "true or false";
	case SHAPE_ARRAY:
		return json_is_array(value) ? NULL : "an array";
	case SHAPE_MAP:
	case SHAPE_OBJECT:
		return json_is_object(value) ? NULL : "an object";
	default:
		return NULL;
	}
}

static int check_range(json_int_t amount, const char *what, const struct shape *shape,
		       const struct place *place)
{
	json_int_t max = shape->max ? shape->max : LARGEST_INTEGER;

	if (amount < shape->min)
		return refuse(place, "%s %lld; the least is %lld", what, amount, shape->min);
	if (amount > max)
		return refuse(place, "%s %lld; the most is %lld", what, amount, max);
	return 0;
}

static int check_text(const json_t *value, const struct shape *shape, const struct place *place)
{
	if (!shape->choices || g_strv_contains(shape->choices, json_string_value(value)))
		return check_range(json_string_length(value), "has length", shape, place);

	g_autofree char *choices = g_strjoinv(", ", (char **)shape->choices);

	return refuse(place, "is \"%.60s\"; it must be one of: %s", json_string_value(value),
		      choices);
}

static int check(json_t *value, const struct shape *shape, const struct place *place);

static int check_items(json_t *array, const struct shape *shape, const struct place *place)
{
	json_t *item;
	size_t i;

	KCOST_TRY(check_range(json_array_size(array), "has length", shape, place));
	if (!shape->inner)
		return 0;
	json_array_foreach(array, i, item) {
		if (shape->inner->type == SHAPE_INTEGER && is_whole_real(item))
			json_array_set_new(array, i, json_integer(json_real_value(item)));
		KCOST_TRY(check(json_array_get(array, i), shape->inner,
				&(struct place){ place, NULL, i }));
	}
	return 0;
}

static int check_member(json_t *object, void *member, const struct shape *shape,
			const struct place *place)
{
	const json_t *value = json_object_iter_value(member);

	if (shape->type == SHAPE_INTEGER && is_whole_real(value))
		json_object_iter_set_new(object, member, json_integer(json_real_value(value)));
	return check(json_object_iter_value(member), shape,
		     &(struct place){ place, json_object_iter_key(member), 0 });
}

static int check_map(json_t *object, const struct shape *shape, const struct place *place)
{
	KCOST_TRY(check_range(json_object_size(object), "has length", shape, place));
	for (void *member = json_object_iter(object); member && shape->inner;
	     member = json_object_iter_next(object, member))
		KCOST_TRY(check_member(object, member, shape->inner, place));
	return 0;
}

static int refuse_key(const char *key, const struct shape *known, const struct place *place)
{
	g_autoptr(GString) keys = g_string_new(NULL);

	for (; known->key; known++)
		g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", known->key);
	return refuse(place, "has the unknown key \"%.60s\"; the keys there are: %s", key,
		      keys->str);
}

/* Unknown keys come first: a misspelt key is also a missing one, and the typo is the cause. */
static int check_object(json_t *object, const struct shape *shape, const struct place *place)
{
	for (void *member = json_object_iter(object); member;
	     member = json_object_iter_next(object, member)) {
		const char *key = json_object_iter_key(member);
		const struct shape *known = shape->inner;

		while (known->key && strcmp(known->key, key) != 0)
			known++;
		if (known->key)
			KCOST_TRY(check_member(object, member, known, place));
		else if (!shape->open)
			return refuse_key(key, shape->inner, place);
	}
	for (const struct shape *known = shape->inner; known->key; known++)
		if (!known->optional && !json_object_get(object, known->key))
			return refuse(place, "lacks the key \"%s\"; add it", known->key);
	return 0;
}

static int check(json_t *value, const struct shape *shape, const struct place *place)
{
	const char *wanted = type_wanted(value, shape->type);

	if (json_is_null(value) && shape->nullable)
		return 0;
	if (wanted)
		return refuse(place, "must be %s%s", wanted, shape->nullable ? " or null" : "");
	switch (shape->type) {
	case SHAPE_TEXT:
		return check_text(value, shape, place);
	case SHAPE_INTEGER:
		return check_range(json_integer_value(value), "is", shape, place);
	case SHAPE_ARRAY:
		return check_items(value, shape, place);
	case SHAPE_MAP:
		return check_map(value, shape, place);
	case SHAPE_OBJECT:
		return shape->inner ? check_object(value, shape, place) : 0;
	default:
		return 0;
	}
}

int shape_check(json_t *value, const struct shape *shape, const char *file)
{
	return check(value, shape, &(struct place){ NULL, file, 0 });
}
