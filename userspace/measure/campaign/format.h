/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_FORMAT_H
#define KCOST_MEASURE_CAMPAIGN_FORMAT_H

#include <jansson.h>
#include <stdbool.h>

/* Checks all that can be told from the campaign file alone. */
int campaign_check_format(json_t *file, const char *path);

/* True if the placeholder is in any of the row's commands, variables or paths. */
bool row_mentions(const json_t *row, const char *placeholder);

#endif
