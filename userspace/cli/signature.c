// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "cli/signature.h"

#include <glib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/document.h"
#include "base/files.h"
#include "base/text.h"
#include "lib/error.h"
#include "lib/scope.h"

#define NAMESPACE "kcost-receipt"
#define SIGNATURE_FILE "/dev/fd/3"
#define SIGNERS_FILE "/dev/fd/4"
#define MOST_BYTES (16 << 20)

/* ssh-keygen's descriptors. Each is a file in memory, so nothing is left on a disk. */
enum {
	MESSAGE,
	OUTPUT,
	ERRORS,
	SIGNATURE,
	SIGNERS,
	STREAMS
};

struct streams {
	int fds[STREAMS];
	int count;
};

static void streams_close(struct streams *streams)
{
	while (streams->count)
		close(streams->fds[--streams->count]);
}

static int streams_open(struct streams *streams, const char *const contents[STREAMS])
{
	for (int i = 0; i < STREAMS; i++) {
		int fd = file_in_memory(contents[i] ?: "");

		if (fd < 0)
			return kcost_fail(KCOST_SYSTEM, "cannot prepare ssh-keygen's input: %m");
		streams->fds[streams->count++] = fd;
	}
	return 0;
}

/* Fails with KCOST_FINDING, and ssh-keygen's own words, if that does. */
static int ssh_keygen(const char *const *argv, const char *const contents[STREAMS], char **output)
{
	KCOST_CLEANUP(streams_close) struct streams streams = { 0 };
	const int *fds = streams.fds;
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL, *text = NULL;
	int status;
	GPid child;

	KCOST_TRY(streams_open(&streams, contents));
	if (!g_spawn_async_with_pipes_and_fds(
		    NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
		    fds[MESSAGE], fds[OUTPUT], fds[ERRORS], fds + SIGNATURE,
		    (const int[]){ SIGNATURE, SIGNERS }, 2, &child, NULL, NULL, NULL, &error))
		return kcost_fail(KCOST_UNAVAILABLE, "%s; install openssh-client", error->message);
	if (waitpid(child, &status, 0) < 0)
		return kcost_fail(KCOST_SYSTEM, "cannot wait for ssh-keygen: %m");
	path = g_strdup_printf("/dev/fd/%d", fds[status ? ERRORS : OUTPUT]);
	KCOST_TRY(file_read(path, MOST_BYTES, &text, NULL));
	if (status)
		return kcost_fail(KCOST_FINDING, "%s", g_strdelimit(g_strstrip(text), "\r\n", ' '));
	*output = g_steal_pointer(&text);
	return 0;
}

static char *signed_text(const json_t *receipt)
{
	return document_canonical(json_object_get(receipt, "raw"));
}

int signature_add(json_t *receipt, const char *key_path)
{
	const char *const argv[] = { "ssh-keygen", "-Y", "sign",   "-n",
				     NAMESPACE,	   "-f", key_path, NULL };
	KCOST_AUTO_FREE char *message = signed_text(receipt);
	g_autofree char *signature = NULL;

	if (ssh_keygen(argv, (const char *[STREAMS]){ message }, &signature))
		return kcost_fail(KCOST_BAD_INPUT, "cannot sign with %s: %s", key_path,
				  kcost_error());
	return json_object_set_new(receipt, "signature", text_json(signature));
}

static int check_integrity(const char *const contents[STREAMS], char **fingerprint)
{
	const char *const argv[] = { "ssh-keygen", "-Y", "check-novalidate", "-n",
				     NAMESPACE,	   "-s", SIGNATURE_FILE,     NULL };
	g_autofree char *output = NULL;
	int status = ssh_keygen(argv, contents, &output);

	if (status == KCOST_FINDING)
		return kcost_fail(KCOST_FINDING, "it does not fit raw: one of the two was changed");
	KCOST_TRY(status);
	*fingerprint = g_strdup(strrchr(g_strstrip(output), ' ') ?: output);
	g_strstrip(*fingerprint);
	return 0;
}

static int check_allowed(const char *const contents[STREAMS], char **signer)
{
	const char *const find[] = { "ssh-keygen",   "-Y", "find-principals", "-s",
				     SIGNATURE_FILE, "-f", SIGNERS_FILE,      NULL };
	g_autofree char *output = NULL;

	KCOST_TRY(ssh_keygen(find, contents, &output));

	g_auto(GStrv) names = g_strsplit(g_strstrip(output), "\n", -1);

	for (char **name = names; *name; name++) {
		const char *const verify[] = { "ssh-keygen", "-Y", "verify",	   "-n",
					       NAMESPACE,    "-s", SIGNATURE_FILE, "-f",
					       SIGNERS_FILE, "-I", *name,	   NULL };
		g_autofree char *ignored = NULL;

		if (!ssh_keygen(verify, contents, &ignored)) {
			*signer = g_strdup(*name);
			return 0;
		}
	}
	return KCOST_FINDING;
}

static int read_signers(const char *path, char **signers)
{
	g_autofree char *text = NULL;
	size_t size;

	KCOST_TRY(file_read(path, MOST_BYTES, &text, &size));
	if (strlen(text) != size)
		return kcost_fail(KCOST_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8",
				  path);
	*signers = g_strdelimit(g_strdup(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0)),
				"\r", '\n');
	return 0;
}

int signature_check(const json_t *receipt, const char *allowed_path, char **signer)
{
	g_autofree char *signers = NULL, *fingerprint = NULL;

	if (allowed_path)
		KCOST_TRY(read_signers(allowed_path, &signers));
	if (!text_at(receipt, "signature"))
		return kcost_fail(KCOST_FINDING, "there is none; `kcost sign` adds one");

	KCOST_AUTO_FREE char *message = signed_text(receipt);
	const char *const contents[STREAMS] = { [MESSAGE] = message,
						[SIGNATURE] = text_at(receipt, "signature"),
						[SIGNERS] = signers };

	KCOST_TRY(check_integrity(contents, &fingerprint));
	if (!allowed_path)
		*signer = g_steal_pointer(&fingerprint);
	else if (check_allowed(contents, signer))
		return kcost_fail(KCOST_FINDING, "%s does not allow the key %s: %s", allowed_path,
				  fingerprint, kcost_error());
	return 0;
}
