// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <sha2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.h"
#include "lib/error.h"
#include "lib/scope.h"

char *path_from(const char *folder, const char *path)
{
	return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

int file_sha256(const char *path, char **sha256)
{
	char text[SHA256_DIGEST_STRING_LENGTH];
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return kcost_fail(KCOST_BAD_INPUT, "%s is not a regular file", path);
	if (!SHA256File(path, text))
		return kcost_fail(KCOST_BAD_INPUT, "cannot read %s: %m", path);
	*sha256 = g_strdup(text);
	return 0;
}

int files_sha256(const char *folder, const json_t *names, char **sha256)
{
	g_autoptr(GString) listing = g_string_new(NULL);
	const json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		g_autofree char *path = path_from(folder, json_string_value(name));
		g_autofree char *sum = NULL;

		KCOST_TRY(file_sha256(path, &sum));
		g_string_append_printf(listing, "%s  %s\n", sum, json_string_value(name));
	}
	*sha256 = g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, listing->len);
	return 0;
}

static int too_large(const char *path, size_t limit)
{
	g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);

	return kcost_fail(KCOST_BAD_INPUT, "%s is over the limit of %s; is it the right file?",
			  path, size);
}

int file_read(const char *path, size_t limit, char **text, size_t *size)
{
	KCOST_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) content = g_string_new(NULL);
	struct stat status;
	char block[1 << 16];
	ssize_t got;

	if (fd < 0 || fstat(fd, &status))
		return kcost_fail(KCOST_BAD_INPUT, "cannot read %s: %m; check the path", path);
	if ((size_t)status.st_size > limit && S_ISREG(status.st_mode))
		return too_large(path, limit);
	while ((got = read(fd, block, sizeof(block))) > 0) {
		g_string_append_len(content, block, got);
		if (content->len > limit)
			return too_large(path, limit);
	}
	if (got < 0)
		return kcost_fail(KCOST_BAD_INPUT, "cannot read %s: %m; check the path", path);
	if (size)
		*size = content->len;
	*text = g_string_free(g_steal_pointer(&content), FALSE);
	return 0;
}

int file_spare_input(const char *input, const char *output)
{
	struct stat read_from, saved_to;

	if (input && output && !stat(input, &read_from) && !stat(output, &saved_to) &&
	    S_ISREG(read_from.st_mode) && read_from.st_dev == saved_to.st_dev &&
	    read_from.st_ino == saved_to.st_ino)
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s is an input, and would be replaced; give -o another file",
				  output);
	return 0;
}

int file_in_memory(const char *text)
{
	KCOST_AUTO_FD int fd = memfd_create("kcost", MFD_CLOEXEC);
	ssize_t size = (ssize_t)strlen(text);

	return fd >= 0 && pwrite(fd, text, size, 0) == size ? kcost_take_fd(&fd) : -1;
}
