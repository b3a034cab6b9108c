// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

#include "base/document.h"
#include "base/files.h"
#include "base/places.h"
#include "base/text.h"
#include "lib/error.h"
#include "measure/campaign/campaign.h"
#include "measure/campaign/format.h"
#include "measure/campaign/vectors.h"
#include "receipt/ledger.h"

#define CAMPAIGN_FILE_MAX (1 << 20)

static void row_free(void *pointer)
{
	struct row *row = pointer;

	g_clear_pointer(&row->builds, g_ptr_array_unref);
	g_clear_pointer(&row->mutants, g_ptr_array_unref);
	json_decref(row->record);
	abi_free(row->abi);
	free(row->directory);
	g_free(row);
}

void campaign_end(struct campaign *campaign)
{
	g_clear_pointer(&campaign->rows, g_ptr_array_unref);
	g_clear_pointer(&campaign->inputs, g_ptr_array_unref);
	json_decref(campaign->file);
	json_decref(campaign->vectors);
	json_decref(campaign->n);
	free(campaign->folder);
	free(campaign->subject_directory);
	g_free(campaign->sha256);
	g_free(campaign->vectors_sha256);
}

/* The path of a file that the campaign refers to. The campaign owns it. */
static const char *add_input(struct campaign *campaign, const char *name)
{
	char *path = path_from(campaign->folder, name);

	g_ptr_array_add(campaign->inputs, path);
	return path;
}

static int find_directory(const struct campaign *campaign, const json_t *owner, char **directory)
{
	g_autofree char *path = path_from(campaign->folder, text_at(owner, "directory"));

	*directory = realpath(path, NULL);
	if (!*directory || !g_file_test(*directory, G_FILE_TEST_IS_DIR))
		return kcost_fail(KCOST_BAD_INPUT,
				  "the directory of %s, %s, is no folder; the path is relative to "
				  "the campaign file",
				  text_at(owner, "name"), path);
	return 0;
}

/* A record that is read in part would pass for one that survived whole. */
static int check_record_is_readable(const struct row *row, const char *abi_path)
{
	const struct abi_field *data = abi_variable(&row->abi->ops[ABI_RECORD].outcome, "data");
	size_t record_bytes = integer_at(row->spec, "record_bytes");

	if (data && !record_bytes)
		return kcost_fail(KCOST_BAD_INPUT, "%s has RECORD, so row %s needs record_bytes",
				  abi_path, row->name);
	if (data && data->size < record_bytes &&
	    !abi_variable(&row->abi->ops[ABI_RECORD].command, "offset"))
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s: ops.RECORD.command needs the field \"offset\", as the %zu "
				  "bytes of row %s take several frames",
				  abi_path, record_bytes, row->name);
	return 0;
}

static void add_sources(struct campaign *campaign, const char *directory, const json_t *names)
{
	const json_t *name;
	size_t i;

	json_array_foreach(names, i, name)
		g_ptr_array_add(campaign->inputs, path_from(directory, json_string_value(name)));
}

static int load_row(struct campaign *campaign, json_t *spec)
{
	struct row *row = g_new0(struct row, 1);

	g_ptr_array_add(campaign->rows, row);
	row->name = text_at(spec, "name");
	row->spec = spec;
	row->per_n = row_mentions(spec, "{n}");
	KCOST_TRY(find_directory(campaign, spec, &row->directory));
	add_sources(campaign, row->directory, value_at(spec, "sources"));
	if (!value_at(spec, "image"))
		return 0;

	const char *abi_path = add_input(campaign, text_at(spec, "image.abi"));

	KCOST_TRY(abi_load(abi_path, &row->abi));
	return check_record_is_readable(row, abi_path);
}

static int load_file(const char *path, struct campaign *campaign)
{
	g_autofree char *folder = g_path_get_dirname(path);

	g_ptr_array_add(campaign->inputs, g_strdup(path));
	KCOST_TRY(document_load(path, CAMPAIGN_FILE_MAX, &campaign->file));
	KCOST_TRY(campaign_check_format(campaign->file, path));
	campaign->n = json_copy(value_at(campaign->file, "n"));
	campaign->folder = realpath(folder, NULL);
	if (!campaign->folder)
		return kcost_fail(KCOST_BAD_INPUT, "cannot find the folder of %s: %m", path);
	return file_sha256(path, &campaign->sha256);
}

int campaign_load(const char *path, struct campaign *campaign)
{
	json_t *spec;
	size_t i;

	campaign->inputs = g_ptr_array_new_with_free_func(g_free);
	campaign->rows = g_ptr_array_new_with_free_func(row_free);
	KCOST_TRY(load_file(path, campaign));

	g_autofree char *shipped = shipped_path("vectors/vectors.json");
	const char *vectors_path =
		add_input(campaign, text_at(campaign->file, "vectors") ?: shipped);
	const json_t *subject = value_at(campaign->file, "subject");

	KCOST_TRY(vectors_load(vectors_path, &campaign->vectors));
	KCOST_TRY(file_sha256(vectors_path, &campaign->vectors_sha256));
	json_array_foreach(value_at(campaign->file, "rows"), i, spec)
		KCOST_TRY(load_row(campaign, spec));
	if (subject)
		KCOST_TRY(find_directory(campaign, subject, &campaign->subject_directory));
	add_sources(campaign, campaign->subject_directory, value_at(subject, "reviewed.sources"));
	return 0;
}

/* Marks which of the choices the list names, and fails on any other word. */
static int choose(const char *list, GPtrArray *choices, const char *what, bool *chosen)
{
	g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", -1);

	for (char **word = words; *word; word++) {
		unsigned int index;

		if (!g_ptr_array_find_with_equal_func(choices, *word, g_str_equal, &index)) {
			g_autofree char *known = g_strjoinv(", ", (char **)choices->pdata);

			return kcost_fail(KCOST_BAD_INPUT,
					  "the campaign has no %s \"%s\"; it has %s", what, *word,
					  known);
		}
		chosen[index] = true;
	}
	return 0;
}

static int select_rows(struct campaign *campaign, const char *list)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
	g_autofree bool *chosen = g_new0(bool, campaign->rows->len);

	for (size_t i = 0; i < campaign->rows->len; i++)
		g_ptr_array_add(names, g_strdup(((struct row *)campaign->rows->pdata[i])->name));
	KCOST_TRY(choose(list, names, "row", chosen));
	for (size_t i = names->len; i--;)
		if (!chosen[i])
			g_ptr_array_remove_index(campaign->rows, i);
	return 0;
}

static int select_n(struct campaign *campaign, const char *list)
{
	g_autoptr(GPtrArray) counts = g_ptr_array_new_null_terminated(0, g_free, true);
	g_autofree bool *chosen = g_new0(bool, json_array_size(campaign->n));
	const json_t *n;
	size_t i;

	json_array_foreach(campaign->n, i, n)
		g_ptr_array_add(counts, g_strdup_printf("%lld", json_integer_value(n)));
	KCOST_TRY(choose(list, counts, "n", chosen));
	for (i = counts->len; i--;)
		if (!chosen[i])
			json_array_remove(campaign->n, i);
	return 0;
}

int campaign_select(struct campaign *campaign, const char *rows, const char *n)
{
	if (rows)
		KCOST_TRY(select_rows(campaign, rows));
	return n ? select_n(campaign, n) : 0;
}

int campaign_check_output(const struct campaign *campaign, const char *path)
{
	for (size_t i = 0; i < campaign->inputs->len; i++)
		KCOST_TRY(file_spare_input(campaign->inputs->pdata[i], path));
	return 0;
}

struct row *campaign_row(const struct campaign *campaign, const char *name)
{
	for (size_t i = 0; i < campaign->rows->len; i++) {
		struct row *row = campaign->rows->pdata[i];

		if (!strcmp(row->name, name))
			return row;
	}
	return NULL;
}

bool row_is_live(const struct row *row)
{
	return !row_is_out(row->record);
}

void row_fail(const struct row *row)
{
	if (!value_at(row->record, "error"))
		json_object_set_new(row->record, "error", text_json(kcost_error()));
}
