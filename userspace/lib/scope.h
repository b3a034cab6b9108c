/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_SCOPE_H
#define KCOST_LIB_SCOPE_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Cleanup by scope. jansson has json_auto_t, and outside libkcost GLib has g_autofree. */
#define KCOST_CLEANUP(function) __attribute__((cleanup(function)))
#define KCOST_AUTO_FREE KCOST_CLEANUP(kcost_free_pointer)
#define KCOST_AUTO_FD KCOST_CLEANUP(kcost_close_fd)
#define KCOST_AUTO_FILE KCOST_CLEANUP(kcost_close_file)

#define KCOST_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Moves a pointer out of its scope. */
#define KCOST_TAKE(pointer)                             \
	__extension__({                                 \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline int kcost_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void kcost_free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void kcost_close_fd(int *fd)
{
	if (*fd >= 0)
		close(kcost_take_fd(fd));
}

static inline void kcost_close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

#endif
