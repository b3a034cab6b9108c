/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_TESTS_DESCRIPTORS_H
#define KCOST_TESTS_DESCRIPTORS_H

#include <glib.h>

static inline int count_descriptors(void)
{
	g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
	int count = 0;

	while (g_dir_read_name(folder))
		count++;
	return count;
}

#endif
