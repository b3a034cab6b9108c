// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/places.h"

#include <glib.h>
#include <pwd.h>

#include "lib/invoker.h"

char *shipped_path(const char *name)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ? program : ".");
	g_autofree char *built = g_build_filename(folder, "share", "vectors", NULL);
	g_autofree char *sources = realpath(built, NULL);
	g_autofree char *path = sources ? g_build_filename(sources, "..", name, NULL)
					: g_build_filename(folder, "../share/kcost", name, NULL);

	return g_canonicalize_filename(path, NULL);
}

char *cache_path(void)
{
	const char *chosen = g_getenv("KCOST_CACHE");
	uid_t user;
	gid_t group;
	const struct passwd *invoker = kcost_invoker(&user, &group) ? getpwuid(user) : NULL;

	if (chosen && *chosen)
		return g_canonicalize_filename(chosen, NULL);
	if (invoker)
		return g_build_filename(invoker->pw_dir, ".cache", "kcost", NULL);
	return g_build_filename(g_get_user_cache_dir(), "kcost", NULL);
}
