// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/invoker.h"
#include "lib/scope.h"

struct target {
	char path[PATH_MAX];
	char folder[PATH_MAX];
	bool exists;
	struct stat status;
};

static int cannot_write(const char *path)
{
	return kcost_fail(KCOST_BAD_INPUT, "cannot write %s: %m; %s", path,
			  errno == ENOSPC || errno == EDQUOT
				  ? "free some space, or choose another path"
				  : "choose another path");
}

static bool is_open_as(const struct target *target, int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == target->status.st_dev &&
	       status.st_ino == target->status.st_ino;
}

/* A pipe, a device or the log behind /dev/stdout is added to, never replaced. */
static bool is_stream(const struct target *target)
{
	return target->exists &&
	       (!S_ISREG(target->status.st_mode) || is_open_as(target, STDOUT_FILENO) ||
		is_open_as(target, STDERR_FILENO));
}

static int find_target(const char *path, struct target *target)
{
	char copy[PATH_MAX];

	target->exists = stat(path, &target->status) == 0;
	if ((!target->exists && errno != ENOENT) || !*path)
		return -1;
	if (target->exists ? S_ISDIR(target->status.st_mode) : path[strlen(path) - 1] == '/') {
		errno = EISDIR;
		return -1;
	}
	if (target->exists && access(path, W_OK))
		return -1;
	/* Through a symbolic link, it is the file that gets replaced. */
	if (!realpath(path, target->path))
		snprintf(target->path, sizeof(target->path), "%s", path);
	snprintf(copy, sizeof(copy), "%s", target->path);
	snprintf(target->folder, sizeof(target->folder), "%s", dirname(copy));
	return 0;
}

static int write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t written = write(fd, data, size);

		if (written < 0)
			return -1;
		data += written;
		size -= written;
	}
	return 0;
}

static int fill(int fd, const struct target *target, const void *data, size_t size)
{
	uid_t user = target->status.st_uid;
	gid_t group = target->status.st_gid;
	bool has_owner = target->exists || kcost_invoker(&user, &group);

	/* Some file systems have no owners or modes; the content still matters more. */
	if (has_owner)
		(void)!fchown(fd, user, group);
	if (target->exists)
		fchmod(fd, target->status.st_mode & ACCESSPERMS);
	return write_all(fd, data, size) || fsync(fd) ? -1 : 0;
}

/* A draft has no name until it is whole, and a trial never, so that SIGKILL leaves nothing. */
static int write_unnamed(const struct target *target, const char *draft, const void *data,
			 size_t size)
{
	KCOST_AUTO_FD int fd = open(target->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	char link[32];

	if (fd < 0 || fill(fd, target, data, size))
		return -1;
	if (!draft)
		return 0;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, link, AT_FDCWD, draft, AT_SYMLINK_FOLLOW);
}

/* NFS and 9p have no unnamed files. */
static int write_named(const struct target *target, const char *draft, const void *data,
		       size_t size)
{
	KCOST_AUTO_FD int fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);

	return fd < 0 ? -1 : fill(fd, target, data, size);
}

static int write_draft(const struct target *target, const void *data, size_t size, bool keep)
{
	char draft[PATH_MAX + 64];

	snprintf(draft, sizeof(draft), "%s/.kcost-%08x%08x", target->folder, arc4random(),
		 arc4random());

	bool failed = (write_unnamed(target, keep ? draft : NULL, data, size) &&
		       write_named(target, draft, data, size)) ||
		      (keep && rename(draft, target->path));
	int cause = errno;

	unlink(draft);
	errno = cause;
	return failed ? -1 : 0;
}

int kcost_save_check(const char *path)
{
	struct target target = { 0 };

	if (find_target(path, &target) ||
	    (!is_stream(&target) && write_draft(&target, "", 1, false)))
		return cannot_write(path);
	return 0;
}

int kcost_save(const char *path, const void *data, size_t size)
{
	struct target target = { 0 };

	if (find_target(path, &target))
		return cannot_write(path);
	if (!is_stream(&target))
		return write_draft(&target, data, size, true) ? cannot_write(path) : 0;

	KCOST_AUTO_FD int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 || write_all(fd, data, size) ? cannot_write(path) : 0;
}

int kcost_save_json(const char *path, const json_t *document)
{
	KCOST_AUTO_FREE char *text = json_dumps(document, JSON_COMPACT);

	if (!text)
		return kcost_fail(KCOST_SYSTEM, "cannot write %s: out of memory", path);

	size_t size = strlen(text);

	text[size] = '\n';
	return kcost_save(path, text, size + 1);
}
