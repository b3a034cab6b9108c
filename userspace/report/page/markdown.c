// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "report/page/model.h"

static bool within_word(const char *text, const char *at)
{
	return at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
}

/* Whether CommonMark or GitHub's extensions could read this character as markup or a link. */
static bool is_markup(const char *text, const char *at)
{
	switch (*at) {
	case '_':
		return !within_word(text, at);
	case ':':
		return at[1] && at[1] != ' ';
	case '.':
		return at - text >= 3 && !g_ascii_strncasecmp(at - 3, "www", 3);
	default:
		return strchr("\\`*[]<>|~&#$@{", *at) != NULL;
	}
}

static void put_text(GString *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		/* Some renderers honour no backslash before these. */
		if (*at == '<' || *at == '&')
			g_string_append(out, *at == '<' ? "&lt;" : "&amp;");
		else
			g_string_append_printf(out, "%s%c", is_markup(text, at) ? "\\" : "", *at);
	}
}

static void put_toned(GString *out, enum tone tone, const char *text)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	const char *stars = *trimmed && (tone == TONE_STRONG || tone == TONE_BAD) ? "**" : "";

	g_string_append(out, stars);
	put_text(out, trimmed);
	g_string_append(out, stars);
}

/* At the start of a block, "-", "+" and "1." would begin a list. */
static void put_line(GString *out, const char *lead, enum tone tone, const char *text)
{
	g_string_append(out, lead);

	gsize start = out->len;

	put_toned(out, tone, text);

	gsize after_digits = start + strspn(out->str + start, G_CSET_DIGITS);
	char next = out->str[after_digits];

	if (next && strchr(after_digits > start ? ".)" : "-+=", next))
		g_string_insert_c(out, (gssize)after_digits, '\\');
	g_string_append_c(out, '\n');
}

static void put_header(GString *out, const struct table *table, const GArray *used)
{
	g_autoptr(GString) rule = g_string_new(NULL);

	for (guint i = 0; i < used->len; i++) {
		const struct table_column *column =
			table_column_at(table, g_array_index(used, guint, i));

		g_string_append(out, "| ");
		put_text(out, column->group ?: "");
		g_string_append(out, column->group && *column->header ? ": " : "");
		put_text(out, column->header);
		g_string_append_c(out, ' ');
		g_string_append(rule, column->style == COLUMN_NUMBER ? "|--:" : "|---");
	}
	g_string_append_printf(out, "|\n%s|\n", rule->str);
}

static void put_table(GString *out, const struct block *block)
{
	g_autoptr(GArray) used = table_used_columns(block->table);
	g_autofree char *caption = block->label
					   ? g_strdup_printf("%s (%s)", block->text, block->label)
					   : g_strdup(block->text);

	if (*caption) {
		put_line(out, "", TONE_STRONG, caption);
		g_string_append_c(out, '\n');
	}
	put_header(out, block->table, used);
	for (guint row = 0; row < table_rows(block->table); row++) {
		const char *band = table_cell_at(block->table, row, 0).band;

		if (band) {
			g_string_append(out, "| ");
			put_toned(out, TONE_STRONG, band);
			for (guint i = 0; i < used->len; i++)
				g_string_append(out, " |");
			g_string_append_c(out, '\n');
		}
		for (guint i = 0; i < used->len; i++) {
			struct table_cell cell =
				table_cell_at(block->table, row, g_array_index(used, guint, i));

			g_string_append(out, "| ");
			put_toned(out, cell.tone, cell.text);
			g_string_append_c(out, ' ');
		}
		g_string_append(out, "|\n");
	}
}

static void put_fact(GString *out, const struct block *block)
{
	g_string_append(out, "- ");
	put_toned(out, TONE_STRONG, block->label);
	put_line(out, *block->label ? ": " : "", block->tone, block->text);
}

void page_as_markdown(const struct page *page, GString *out)
{
	g_autofree struct block *blocks = page_blocks(page, false);
	enum block_kind before = BLOCK_NONE;

	for (const struct block *block = blocks; block->kind; before = block++->kind) {
		bool listed = block->kind == BLOCK_ITEM || block->kind == BLOCK_FACT;

		if (before && !(listed && before == block->kind))
			g_string_append_c(out, '\n');
		switch (block->kind) {
		case BLOCK_TITLE:
			put_line(out, "# ", TONE_PLAIN, block->text);
			break;
		case BLOCK_HEADING:
			put_line(out, "## ", TONE_PLAIN, block->text);
			break;
		case BLOCK_TABLE:
			put_table(out, block);
			break;
		case BLOCK_FACT:
			put_fact(out, block);
			break;
		default:
			put_line(out, listed ? "- " : "", block->tone, block->text);
		}
	}
}
