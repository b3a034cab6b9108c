// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <sys/stat.h>

#include "base/document.h"
#include "base/files.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/campaign/build.h"
#include "measure/campaign/cache.h"
#include "measure/campaign/placeholders.h"
#include "measure/campaign/subject.h"
#include "measure/process.h"

#define VERSION_BYTES_MAX 200

/* What all builds of one row share. */
struct builder {
	const struct campaign *campaign;
	const struct row *row;
	const struct campaign_options *options;
	json_t *census; /* NULL for the lines driver */
	const char *sources_sha256;
	bool announced;
};

static int run_for_row(const struct row *row, const json_t *command,
		       const struct placeholders *values, int timeout_ms, char **output)
{
	g_auto(GStrv) argv = expand_command(command, values);
	json_auto_t *environment = expand_environment(value_at(row->spec, "environment"), values);
	const struct process_spec spec = {
		.argv = argv,
		.environment = environment,
		.directory = row->directory,
		.as_invoker = true,
	};
	int status = process_run(&spec, timeout_ms, output);

	return status == KCOST_NOT_FOUND || status == KCOST_CANNOT_EXECUTE ? KCOST_SUBJECT_FAILED
									   : status;
}

static int ask_version(const struct row *row, int timeout_ms, char **version)
{
	json_auto_t *key = json_pack("{so}", "toolchain", text_json(row->directory));
	SLOT_AUTO struct slot slot = { 0 };

	KCOST_TRY(slot_take(key, &slot));

	const struct placeholders values = { slot.folder, slot.shared, "none" };

	KCOST_TRY(run_for_row(row, value_at(row->spec, "toolchain.command"), &values, timeout_ms,
			      version));
	(*version)[MIN(strcspn(*version, "\r\n"), VERSION_BYTES_MAX)] = '\0';
	if (!**version)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "toolchain.command printed no version on standard output");
	return 0;
}

int build_find_toolchain(const struct row *row, const struct campaign_options *options)
{
	g_autofree char *version = NULL;
	int status = ask_version(row, options->timeout_ms, &version);

	if (status == KCOST_SUBJECT_FAILED) {
		json_object_set_new(row->record, "skipped",
				    text_jsonf("its toolchain is missing: %s", kcost_error()));
		return 0;
	}
	KCOST_TRY(status);
	json_object_set_new(row->record, "toolchain",
			    json_pack("{so sO sO}", "version", text_json(version), "expected",
				      value_at(row->spec, "toolchain.expected"), "flags",
				      value_at(row->spec, "toolchain.flags")));
	return 0;
}

static int hash_sources(const struct row *row, char **sha256)
{
	if (files_sha256(row->directory, value_at(row->spec, "sources"), sha256) < 0)
		return kcost_fail(KCOST_BAD_INPUT, "the sources of row %s: %s", row->name,
				  kcost_error());
	return 0;
}

/* All that a build depends on. Builds whose commands come out the same share a key. */
static json_t *build_key(const struct builder *builder, const struct placeholders *values)
{
	const struct row *row = builder->row;
	json_auto_t *recipe =
		json_pack("[O O? O?]", value_at(row->spec, "build"),
			  value_at(row->spec, "environment"), value_at(row->spec, "image.path"));
	KCOST_AUTO_FREE char *written = document_canonical(recipe);
	g_autofree char *expanded = expand_text(written, values);

	return json_pack("[s o s s? b O]", expanded, text_json(row->directory),
			 builder->sources_sha256, subject_revision(builder->census),
			 true_at(builder->census, "dirty"),
			 value_at(row->record, "toolchain.version"));
}

/* The mark describes what was built, so that a build that is damaged later is made again. */
static int find_mark(struct build *build, const struct slot *slot, char **mark)
{
	struct stat program;

	g_clear_pointer(mark, g_free);
	if (!build->image) {
		bool built = g_str_has_prefix(build->run[0], slot->out) &&
			     !stat(build->run[0], &program);

		*mark = g_strdup_printf("%lld-bytes", built ? (long long)program.st_size : 0);
		return 0;
	}
	g_clear_pointer(&build->image_sha256, g_free);
	if (file_sha256(build->image, &build->image_sha256) < 0)
		return kcost_fail(KCOST_SUBJECT_FAILED, "it left no image: %s", kcost_error());
	*mark = g_strdup(build->image_sha256);
	return 0;
}

static int run_commands(struct builder *builder, const struct placeholders *values)
{
	const struct row *row = builder->row;
	g_autofree char *sources_sha256 = NULL;
	const json_t *command;
	size_t i;

	json_array_foreach(value_at(row->spec, "build"), i, command) {
		if (!builder->announced && builder->options->building)
			builder->options->building(row->name);
		builder->announced = true;
		KCOST_TRY(run_for_row(row, command, values,
				      LONG_JOB_TIMEOUTS * builder->options->timeout_ms, NULL));
	}
	KCOST_TRY(hash_sources(row, &sources_sha256));
	if (strcmp(sources_sha256, builder->sources_sha256) != 0)
		return kcost_fail(KCOST_SUBJECT_FAILED, "its sources changed meanwhile");
	return 0;
}

/* An image whose tree was edited under it must not be found again as that of the clean tree. */
static int keep(const struct builder *builder, const struct slot *slot, const char *mark)
{
	bool was_dirty = true_at(builder->census, "dirty");

	if (builder->census)
		KCOST_TRY(subject_inspect(builder->campaign, builder->options, builder->census));
	return was_dirty == true_at(builder->census, "dirty") ? slot_mark(slot, mark) : 0;
}

static int fetch_or_make(struct builder *builder, struct build *build)
{
	const struct row *row = builder->row;
	g_autofree char *mutant = g_strdelimit(g_strdup(build->mutant ?: "none"), "-", '_');
	struct placeholders values = { .mutant = mutant, .n = build->n };
	json_auto_t *key = build_key(builder, &values);
	SLOT_AUTO struct slot slot = { 0 };
	g_autofree char *mark = NULL;

	KCOST_TRY(slot_take(key, &slot));
	values.out = slot.out;
	values.cache = slot.shared;
	build->run = expand_command(value_at(row->spec, "run"), &values);
	build->environment = expand_environment(value_at(row->spec, "environment"), &values);
	if (row->abi) {
		g_autofree char *image = expand_text(text_at(row->spec, "image.path"), &values);

		build->image = path_from(row->directory, image);
	}
	if (find_mark(build, &slot, &mark) == 0 && slot_has_mark(&slot, mark))
		return 0;
	KCOST_TRY(slot_clear(&slot));
	KCOST_TRY(run_commands(builder, &values));
	KCOST_TRY(find_mark(build, &slot, &mark));
	return keep(builder, &slot, mark);
}

static void build_free(void *pointer)
{
	struct build *build = pointer;

	g_strfreev(build->run);
	json_decref(build->environment);
	g_free(build->image);
	g_free(build->image_sha256);
	g_free(build);
}

static int add_build(struct builder *builder, json_int_t n, const char *mutant, GPtrArray *builds)
{
	struct build *build = g_new0(struct build, 1);

	*build = (struct build){ .row = builder->row, .n = n, .mutant = mutant };
	g_ptr_array_add(builds, build);

	int status = fetch_or_make(builder, build);

	if (status == KCOST_SUBJECT_FAILED)
		return kcost_fail(status, "the build%s%s failed: %s", mutant ? " of mutant " : "",
				  mutant ?: "", kcost_error());
	return status;
}

int build_row(const struct campaign *campaign, struct row *row, json_t *census,
	      const struct campaign_options *options)
{
	g_autofree char *sources_sha256 = NULL;
	json_int_t largest = 0;
	const json_t *item;
	size_t i;

	KCOST_TRY(hash_sources(row, &sources_sha256));

	struct builder builder = { campaign, row, options, row->abi ? census : NULL,
				   sources_sha256 };

	row->builds = g_ptr_array_new_with_free_func(build_free);
	row->mutants = g_ptr_array_new_with_free_func(build_free);
	json_array_foreach(campaign->n, i, item) {
		KCOST_TRY(add_build(&builder, json_integer_value(item), NULL, row->builds));
		largest = MAX(largest, json_integer_value(item));
	}
	/* The largest build has room for the most vectors. */
	json_array_foreach(value_at(row->spec, "mutants"), i, item)
		KCOST_TRY(add_build(&builder, largest, json_string_value(item), row->mutants));
	return 0;
}

const struct build *build_for(const struct row *row, json_int_t n)
{
	for (size_t i = 0; i < row->builds->len; i++) {
		const struct build *build = row->builds->pdata[i];

		if (build->n == n)
			return build;
	}
	return NULL;
}
