// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/document.h"
#include "base/files.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/campaign/subject.h"
#include "measure/process.h"

static int ask_git(const struct campaign *campaign, char *const *argv, int timeout_ms,
		   char **first_line)
{
	const struct process_spec spec = {
		.argv = argv,
		.directory = campaign->subject_directory,
		.as_invoker = true,
	};
	int status = process_run(&spec, timeout_ms, first_line);

	if (status < 0)
		return kcost_fail(status == KCOST_INTERRUPTED ? status : KCOST_FINDING,
				  "cannot tell the commit of %s: %s", campaign->subject_directory,
				  kcost_error());
	(*first_line)[strcspn(*first_line, "\n")] = '\0';
	return 0;
}

/* Gives the first line of `git status` too. The options overrule settings that hide changes. */
static int inspect_checkout(const struct campaign *campaign, int timeout_ms, json_t *census,
			    char **change)
{
	char *const head[] = { "git", "rev-parse", "--verify", "HEAD", NULL };
	char *const status[] = {
		"git",	       "--no-optional-locks",	   "status",
		"--porcelain", "--untracked-files=normal", "--ignore-submodules=none",
		NULL
	};
	g_autofree char *commit = NULL;

	KCOST_TRY(ask_git(campaign, head, timeout_ms, &commit));
	KCOST_TRY(ask_git(campaign, status, timeout_ms, change));
	json_object_set_new(census, "commit", text_json(commit));
	json_object_set_new(census, "dirty", json_boolean(**change || true_at(census, "dirty")));
	return 0;
}

static int inspect_sources(const struct campaign *campaign, const json_t *sources, json_t *census)
{
	g_autofree char *sha256 = NULL;

	if (files_sha256(campaign->subject_directory, sources, &sha256) < 0)
		return kcost_fail(KCOST_FINDING, "a reviewed source is missing: %s", kcost_error());
	json_object_set_new(census, "sources_sha256", json_string(sha256));
	return 0;
}

static int check_image_row(const struct row *row, const json_t *reviewed)
{
	const json_t *features = value_at(row->spec, "image.features");
	const char *version = text_at(row->record, "toolchain.version");

	if (!strstr(version, text_at(reviewed, "toolchain")))
		return kcost_fail(
			KCOST_FINDING,
			"row %s is built with \"%s\", and the reviewed toolchain is \"%s\"",
			row->name, version, text_at(reviewed, "toolchain"));
	if (has_text_set(value_at(reviewed, "features"), features))
		return 0;

	KCOST_AUTO_FREE char *actual = json_dumps(features, 0);
	KCOST_AUTO_FREE char *known = json_dumps(value_at(reviewed, "features"), 0);

	return kcost_fail(KCOST_FINDING, "row %s has the features %s, and the reviewed sets are %s",
			  row->name, actual, known);
}

static int check_reviewed(const struct campaign *campaign, const json_t *census, const char *change)
{
	const json_t *reviewed = value_at(campaign->file, "subject.reviewed");
	const char *commit = text_at(reviewed, "commit");
	const char *wanted = commit ?: text_at(reviewed, "sha256");

	if (!g_str_has_prefix(subject_revision(census), wanted))
		return kcost_fail(KCOST_FINDING, "%s %s, and the review was of %s",
				  commit ? "it is at commit" : "its sources hash to",
				  subject_revision(census), wanted);
	if (change && *change)
		return kcost_fail(KCOST_FINDING, "its tree is dirty (git status: %s)", change);
	for (size_t i = 0; i < campaign->rows->len; i++) {
		const struct row *row = campaign->rows->pdata[i];

		if (row->abi && row_is_live(row))
			KCOST_TRY(check_image_row(row, reviewed));
	}
	return 0;
}

const char *subject_revision(const json_t *census)
{
	return text_at(census, "commit") ?: text_at(census, "sources_sha256");
}

int subject_inspect(const struct campaign *campaign, const struct campaign_options *options,
		    json_t *census)
{
	const json_t *sources = value_at(campaign->file, "subject.reviewed.sources");
	const char *name = text_at(campaign->file, "subject.name");
	g_autofree char *earlier = g_strdup(subject_revision(census));
	g_autofree char *change = NULL;

	KCOST_TRY(sources ? inspect_sources(campaign, sources, census)
			  : inspect_checkout(campaign, options->timeout_ms, census, &change));
	if (earlier && g_strcmp0(earlier, subject_revision(census)) != 0)
		return kcost_fail(KCOST_FINDING, "%s changed while its census and builds ran",
				  name);
	if (!options->unreviewed && check_reviewed(campaign, census, change) < 0)
		return kcost_fail(KCOST_FINDING,
				  "%s is not the reviewed subject (F-KC-2): %s; --unreviewed goes "
				  "on with it, as a smoke run",
				  name, kcost_error());
	return 0;
}
