// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/files.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "lib/scope.h"

#define SPACES " \t\r\n"

bool kcost_read_text(char *text, size_t size, const char *path_format, ...)
{
	KCOST_AUTO_FD int fd = -1;
	char path[PATH_MAX];
	va_list arguments;
	size_t length = 0;
	ssize_t got = -1;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && (got = read(fd, text + length, size - 1 - length)) > 0)
		length += got;
	if (length && text[length - 1] == '\n')
		length--;
	text[got < 0 ? 0 : length] = '\0';
	return got == 0;
}

bool kcost_read_number(const char *path, long *number)
{
	char text[32], *end;

	kcost_read_text(text, sizeof(text), "%s", path);
	*number = strtol(text, &end, 10);
	return end != text;
}

const char *kcost_text_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, length) != 0)
			continue;
		line += length + strspn(line + length, " \t");
		if (*line == ':')
			return line + 1 + strspn(line + 1, " \t");
	}
	return NULL;
}

/* Returns -1 for anything but a CPU's number. */
static long take_cpu(const char **text)
{
	char *end;
	long cpu = strtol(*text, &end, 10);
	bool valid = isdigit((unsigned char)**text) && cpu < CPU_SETSIZE;

	*text = end;
	return valid ? cpu : -1;
}

bool kcost_text_cpus(const char *list, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	do {
		list += strspn(list, SPACES);

		long first = take_cpu(&list), last = first;

		if (*list == '-') {
			list++;
			last = take_cpu(&list);
		}
		if (first < 0 || last < first)
			return false;
		while (first <= last)
			CPU_SET(first++, cpus);
		list += strspn(list, SPACES);
	} while (*list++ == ',');
	return list[-1] == '\0';
}

bool kcost_cpu_has_flag(const char *cpuinfo, const char *flag)
{
	const char *word = kcost_text_field(cpuinfo, "flags");

	while (word && *word && *word != '\n') {
		size_t length = strcspn(word, " \n");

		if (length == strlen(flag) && strncmp(word, flag, length) == 0)
			return true;
		word += length + (word[length] == ' ');
	}
	return false;
}
