/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_SAVE_H
#define KCOST_LIB_SAVE_H

#include <jansson.h>

/* Fails if kcost_save() could not write there, so that nobody measures in vain. */
int kcost_save_check(const char *path);

/* Replaces the file whole or not at all. Under sudo it belongs to the invoking user. */
int kcost_save(const char *path, const void *data, size_t size);
int kcost_save_json(const char *path, const json_t *document);

#endif
