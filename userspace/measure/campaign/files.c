// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <sha2.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "measure/campaign/files.h"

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
