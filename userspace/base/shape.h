/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_SHAPE_H
#define KCOST_BASE_SHAPE_H

#include <jansson.h>
#include <stdbool.h>

/* The largest integer that every JSON tool keeps exact. */
#define LARGEST_INTEGER ((1LL << 53) - 1)

enum shape_type {
	SHAPE_ANY,
	SHAPE_TEXT,
	SHAPE_INTEGER, /* 2.0 counts as one, and shape_check() makes it 2 */
	SHAPE_NUMBER,
	SHAPE_BOOLEAN,
	SHAPE_ARRAY,  /* inner is the shape of each item */
	SHAPE_MAP,    /* any keys; inner is the shape of each value */
	SHAPE_OBJECT, /* inner lists the keys, and ends with { 0 } */
};

/* What a JSON value must look like. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables give these by position */
struct shape {
	const char *key;
	enum shape_type type;
	const struct shape *inner;
	bool optional;
	bool nullable;
	bool open; /* an object that may have other keys too */
	/* Of an integer, or of a length. A max of 0 means LARGEST_INTEGER. */
	json_int_t min, max;
	const char *const *choices; /* of a text, ending in NULL */
};

/* A real such as 2.0, which stands for an integer. */
bool is_whole_real(const json_t *value);

/* Fails with KCOST_BAD_INPUT, naming the file, the place in it, and what belongs there. */
int shape_check(json_t *value, const struct shape *shape, const char *file);

#endif
