/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CAMPAIGN_FILES_H
#define KCOST_MEASURE_CAMPAIGN_FILES_H

#include <jansson.h>

/* Free each char * from here with g_free(). */

/* The path as seen from the folder. An absolute one stays as it is. */
char *path_from(const char *folder, const char *path);

/* What `sha256sum FILE` prints first. */
int file_sha256(const char *path, char **sha256);

/* What `sha256sum NAMES... | sha256sum` prints first in the folder. */
int files_sha256(const char *folder, const json_t *names, char **sha256);

#endif
