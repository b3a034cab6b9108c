/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_PLACEHOLDERS_H
#define KCOST_MEASURE_CAMPAIGN_PLACEHOLDERS_H

#include <jansson.h>

/* What stands for each placeholder. One that is NULL, or 0, stays as it is written. */
struct placeholders {
	const char *out, *cache, *mutant;
	json_int_t n;
};

/* Free with g_free(), g_strfreev() and json_decref(). */
char *expand_text(const char *text, const struct placeholders *values);
char **expand_command(const json_t *command, const struct placeholders *values);
json_t *expand_environment(json_t *environment, const struct placeholders *values);

#endif
