// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "base/shape.h"
#include "lib/error.h"
#include "measure/campaign/campaign.h"
#include "measure/campaign/format.h"
#include "measure/campaign/vectors.h"

#define NAME_BYTES_MAX 200
#define LIST_MAX 64
#define TRANSITIONS_MAX (1LL << 40)
#define RECORD_BYTES_MAX (1 << 20)
#define COMMIT_DIGITS_MIN 7

static const char *const drivers[] = { "lines", "frames", NULL };

static const struct shape text = { .type = SHAPE_TEXT };
static const struct shape filled_text = { .type = SHAPE_TEXT, .min = 1 };
static const struct shape name = { .type = SHAPE_TEXT, .min = 1, .max = NAME_BYTES_MAX };
static const struct shape names = { NULL, SHAPE_ARRAY, &name, .max = LIST_MAX };
static const struct shape command = { NULL, SHAPE_ARRAY, &text, .min = 1 };
static const struct shape cpu = { .type = SHAPE_INTEGER, .max = CPU_SETSIZE - 1 };
static const struct shape context_count = { .type = SHAPE_INTEGER, .min = 1, .max = CONTEXTS_MAX };

static const struct shape toolchain_keys[] = {
	{ "command", SHAPE_ARRAY, &text, .min = 1 },
	{ "expected", SHAPE_TEXT },
	{ "flags", SHAPE_TEXT },
	{ 0 },
};

static const struct shape image_keys[] = {
	{ "path", SHAPE_TEXT, .min = 1 },
	{ "abi", SHAPE_TEXT, .min = 1 },
	{ "features", SHAPE_ARRAY, &name, .max = LIST_MAX },
	{ "batteries", SHAPE_MAP, &name, .max = LIST_MAX },
	{ 0 },
};

static const struct shape row_keys[] = {
	{ "name", SHAPE_TEXT, .min = 1, .max = NAME_BYTES_MAX },
	{ "driver", SHAPE_TEXT, .choices = drivers },
	{ "directory", SHAPE_TEXT, .min = 1 },
	{ "sources", SHAPE_ARRAY, &filled_text },
	{ "toolchain", SHAPE_OBJECT, toolchain_keys },
	{ "build", SHAPE_ARRAY, &command, .max = LIST_MAX },
	{ "run", SHAPE_ARRAY, &text, .min = 1 },
	{ "record_bytes", SHAPE_INTEGER, .nullable = true, .min = 1, .max = RECORD_BYTES_MAX },
	{ "mutants", SHAPE_ARRAY, &name, .optional = true, .max = LIST_MAX },
	{ "environment", SHAPE_MAP, &text, .optional = true },
	{ "cpus", SHAPE_ARRAY, &cpu, .optional = true, .min = 1, .max = CPU_SETSIZE },
	{ "valgrind_options", SHAPE_ARRAY, &filled_text, .optional = true },
	{ "image", SHAPE_OBJECT, image_keys, .optional = true },
	{ 0 },
};

static const struct shape census_keys[] = {
	{ "command", SHAPE_ARRAY, &text, .min = 1 },
	{ "result", SHAPE_TEXT, .min = 1 },
	{ 0 },
};

static const struct shape reviewed_keys[] = {
	{ "commit", SHAPE_TEXT, .optional = true, .min = COMMIT_DIGITS_MIN, .max = 64 },
	{ "sources", SHAPE_ARRAY, &filled_text, .optional = true, .min = 1 },
	{ "sha256", SHAPE_TEXT, .optional = true, .min = 64, .max = 64 },
	{ "features", SHAPE_ARRAY, &names, .min = 1, .max = LIST_MAX },
	{ "toolchain", SHAPE_TEXT, .min = 1 },
	{ 0 },
};

static const struct shape subject_keys[] = {
	{ "name", SHAPE_TEXT, .min = 1, .max = NAME_BYTES_MAX },
	{ "directory", SHAPE_TEXT, .min = 1 },
	{ "census", SHAPE_OBJECT, census_keys },
	{ "reviewed", SHAPE_OBJECT, reviewed_keys },
	{ 0 },
};

static const struct shape citation_keys[] = {
	{ "document", SHAPE_TEXT, .min = 1 },
	{ "revision", SHAPE_TEXT, .min = 1 },
	{ "section", SHAPE_TEXT, .min = 1 },
	{ "cpu_model", SHAPE_TEXT, .min = 1 },
	{ 0 },
};

static const struct shape row_shape = { NULL, SHAPE_OBJECT, row_keys };

static const struct shape file_keys[] = {
	{ "format", SHAPE_INTEGER, .min = 1, .max = 1 },
	{ "name", SHAPE_TEXT, .min = 1, .max = NAME_BYTES_MAX },
	{ "n", SHAPE_ARRAY, &context_count, .min = 1, .max = LIST_MAX },
	{ "transitions", SHAPE_INTEGER, .min = 2, .max = TRANSITIONS_MAX },
	{ "repeats", SHAPE_INTEGER, .min = 1, .max = REPEATS_MAX },
	{ "vectors", SHAPE_TEXT, .optional = true, .min = 1 },
	{ "not_claimed", SHAPE_ARRAY, &filled_text },
	{ "rows", SHAPE_ARRAY, &row_shape, .min = 1, .max = LIST_MAX },
	{ "subject", SHAPE_OBJECT, subject_keys, .optional = true },
	{ "profile", SHAPE_TEXT, .optional = true, .min = 1 },
	{ "vendor_citation", SHAPE_OBJECT, citation_keys, .optional = true },
	{ 0 },
};

static const struct shape file_shape = { NULL, SHAPE_OBJECT, file_keys };

bool row_mentions(const json_t *row, const char *placeholder)
{
	json_auto_t *places = json_pack("[O?O?O?O?]", value_at(row, "build"), value_at(row, "run"),
					value_at(row, "environment"), value_at(row, "image.path"));
	KCOST_AUTO_FREE char *all = json_dumps(places, JSON_COMPACT);

	return strstr(all, placeholder);
}

static bool repeats_an_earlier(const json_t *array, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (json_equal(json_array_get(array, i), json_array_get(array, index)))
			return true;
	return false;
}

static int check_n(const json_t *file, const char *path)
{
	const json_t *all = value_at(file, "n"), *n;
	size_t i;

	json_array_foreach(all, i, n) {
		if (repeats_an_earlier(all, i))
			return kcost_fail(KCOST_BAD_INPUT, "%s: n[%zu] is listed twice", path, i);
		if (integer_at(file, "transitions") % (2 * json_integer_value(n)))
			return kcost_fail(KCOST_BAD_INPUT,
					  "%s: transitions must be a multiple of 2 x %lld, so that "
					  "every cell does the same work",
					  path, json_integer_value(n));
	}
	return 0;
}

static int check_mutants(const json_t *row, const char *place)
{
	const json_t *mutants = value_at(row, "mutants"), *mutant;
	size_t i;

	json_array_foreach(mutants, i, mutant)
		if (repeats_an_earlier(mutants, i) || !strcmp(json_string_value(mutant), "none"))
			return kcost_fail(KCOST_BAD_INPUT,
					  "%s.mutants[%zu] needs a name of its own, other than "
					  "\"none\"",
					  place, i);
	if (json_array_size(mutants) && !row_mentions(row, "{mutant}"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s has mutants, so its build, run or environment must name "
				  "{mutant}",
				  place);
	return 0;
}

/* An image is hashed wherever it is. Any other program could be replaced by the next build. */
static int check_build(const json_t *row, const char *place)
{
	if (json_array_size(value_at(row, "build")) && !value_at(row, "image") &&
	    !row_mentions(row, "{out}"))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"%s has a build, so it must put its program in {out} and run it from there",
			place);
	return 0;
}

static int check_environment(const json_t *row, const char *place)
{
	const char *variable;
	json_t *value;

	json_object_foreach(value_at(row, "environment"), variable, value)
		if (!*variable || strchr(variable, '='))
			return kcost_fail(KCOST_BAD_INPUT,
					  "%s.environment: \"%s\" cannot name a variable", place,
					  variable);
	return 0;
}

static int check_image(const json_t *file, const json_t *row, const char *place)
{
	bool frames = !strcmp(text_at(row, "driver"), "frames");
	const char *n;
	json_t *battery;

	if (frames != !!value_at(row, "image"))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"%s: the frames driver, and no other, goes with the key \"image\"", place);
	if (frames && !value_at(file, "subject"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s has an image, so the campaign needs the key \"subject\"",
				  place);
	json_object_foreach(value_at(row, "image.batteries"), n, battery)
		if (*n == '0' || !g_ascii_string_to_unsigned(n, 10, 1, CONTEXTS_MAX, NULL, NULL))
			return kcost_fail(
				KCOST_BAD_INPUT,
				"%s.image.batteries: the key \"%s\" must be a context count", place,
				n);
	return 0;
}

static int check_row(const json_t *file, size_t index, const char *path)
{
	const json_t *rows = value_at(file, "rows"), *row = json_array_get(rows, index);
	g_autofree char *place = g_strdup_printf("%s: rows[%zu]", path, index);

	if (find_by_text(rows, "name", text_at(row, "name")) != row)
		return kcost_fail(KCOST_BAD_INPUT, "%s: an earlier row is named \"%s\" too", place,
				  text_at(row, "name"));
	KCOST_TRY(check_mutants(row, place));
	KCOST_TRY(check_build(row, place));
	KCOST_TRY(check_environment(row, place));
	return check_image(file, row, place);
}

static int check_reviewed(const json_t *reviewed, const char *path)
{
	const char *commit = text_at(reviewed, "commit"), *sha256 = text_at(reviewed, "sha256");
	const char *digits = commit ?: sha256;

	if (!digits || (commit && sha256) || !sha256 != !value_at(reviewed, "sources"))
		return kcost_fail(
			KCOST_BAD_INPUT,
			"%s: subject.reviewed needs either \"commit\", or \"sources\" and "
			"\"sha256\"",
			path);
	if (digits[strspn(digits, "0123456789abcdef")])
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s: subject.reviewed.%s must be lower-case hexadecimal", path,
				  commit ? "commit" : "sha256");
	return 0;
}

int campaign_check_format(json_t *file, const char *path)
{
	KCOST_TRY(shape_check(file, &file_shape, path));
	KCOST_TRY(check_n(file, path));
	for (size_t i = 0; i < json_array_size(value_at(file, "rows")); i++)
		KCOST_TRY(check_row(file, i, path));
	return value_at(file, "subject") ? check_reviewed(value_at(file, "subject.reviewed"), path)
					 : 0;
}
