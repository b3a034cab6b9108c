/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The small text files of /proc and /sys. */
#ifndef KCOST_LIB_FILES_H
#define KCOST_LIB_FILES_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

/* Reads the file's start, less a final newline. On failure the text is empty and errno is set. */
bool kcost_read_text(char *text, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));

bool kcost_read_number(const char *path, long *number);

/* In lines of "key : value", the first such value, which runs to the line's end; or NULL. */
const char *kcost_text_field(const char *text, const char *key);

/* A list such as "0-7,16", with at least one CPU. */
bool kcost_text_cpus(const char *list, cpu_set_t *cpus);

/* In the text of /proc/cpuinfo. Only x86 has this line. */
bool kcost_cpu_has_flag(const char *cpuinfo, const char *flag);

#endif
