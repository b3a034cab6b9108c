/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_FILES_H
#define KCOST_BASE_FILES_H

#include <jansson.h>
#include <stdbool.h>

/* Free each char * from here with g_free(). */

/* The path as seen from the folder. An absolute one stays as it is. */
char *path_from(const char *folder, const char *path);

/* What `sha256sum FILE` prints first. */
int file_sha256(const char *path, char **sha256);

/* What `sha256sum NAMES... | sha256sum` prints first in the folder. */
int files_sha256(const char *folder, const json_t *names, char **sha256);

/* Reads a whole file or pipe of at most limit bytes. The size may be NULL. */
int file_read(const char *path, size_t limit, char **text, size_t *size);

/* Fails if saving the output would replace the input. Either may be NULL. */
int file_spare_input(const char *input, const char *output);

/* A descriptor at the start of this text, with nothing on a disk; or -1 and errno. */
int file_in_memory(const char *text);

#endif
