// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>

#include "base/document.h"
#include "base/places.h"
#include "lib/error.h"
#include "measure/campaign/cache.h"
#include "measure/process.h"
#include "measure/stop.h"

#define KEY_DIGITS 24
#define LOCK_RETRY_US 20000

static int change_cache(char *const *argv)
{
	const struct process_spec spec = { .argv = argv, .directory = "/", .as_invoker = true };
	int status = process_run(&spec, PROCESS_FOREVER, NULL);

	if (status < 0 && status != KCOST_INTERRUPTED)
		return kcost_fail(KCOST_BAD_INPUT,
				  "cannot write to the build cache: %s; KCOST_CACHE can name "
				  "another folder",
				  kcost_error());
	return status;
}

static int make_folder(char *path)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return 0;
	return change_cache((char *[]){ "mkdir", "-p", path, NULL });
}

static int lock_folder(struct slot *slot)
{
	slot->lock = open(slot->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (slot->lock < 0)
		return kcost_fail(KCOST_BAD_INPUT, "cannot open %s: %m", slot->folder);
	while (flock(slot->lock, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return kcost_fail(KCOST_BAD_INPUT,
					  "cannot lock %s: %m; KCOST_CACHE can name a local folder",
					  slot->folder);
		KCOST_TRY(stop_check());
		g_usleep(LOCK_RETRY_US);
	}
	return 0;
}

int slot_take(const json_t *key, struct slot *slot)
{
	g_autofree char *name = document_sha256(key);
	g_autofree char *cache = cache_path();

	name[KEY_DIGITS] = '\0';
	slot->lock = -1;
	slot->folder = g_build_filename(cache, "builds", name, NULL);
	slot->out = g_build_filename(slot->folder, "out", NULL);
	slot->shared = g_build_filename(cache, "shared", NULL);
	KCOST_TRY(make_folder(slot->folder));
	KCOST_TRY(make_folder(slot->shared));
	return lock_folder(slot);
}

void slot_end(struct slot *slot)
{
	if (slot->folder)
		kcost_close_fd(&slot->lock);
	g_free(slot->folder);
	g_free(slot->out);
	g_free(slot->shared);
}

int slot_clear(const struct slot *slot)
{
	g_autofree char *marks = g_build_filename(slot->folder, "finished", NULL);

	if (g_file_test(marks, G_FILE_TEST_EXISTS) || g_file_test(slot->out, G_FILE_TEST_EXISTS))
		KCOST_TRY(change_cache((char *[]){ "rm", "-rf", marks, slot->out, NULL }));
	return make_folder(slot->out);
}

int slot_mark(const struct slot *slot, const char *mark)
{
	g_autofree char *path = g_build_filename(slot->folder, "finished", mark, NULL);

	return make_folder(path);
}

bool slot_has_mark(const struct slot *slot, const char *mark)
{
	g_autofree char *path = g_build_filename(slot->folder, "finished", mark, NULL);

	return g_file_test(path, G_FILE_TEST_IS_DIR) && g_file_test(slot->out, G_FILE_TEST_IS_DIR);
}
