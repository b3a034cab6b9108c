/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_BASE_PLACES_H
#define KCOST_BASE_PLACES_H

/* Free each result with g_free(). */

/* The path of a file that ships with kcost, such as "vectors/reference.json". */
char *shipped_path(const char *name);

/* Where builds are kept: $KCOST_CACHE, or kcost in the (invoking) user's cache folder. */
char *cache_path(void);

#endif
