// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/page/model.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "lib/error.h"

static const char *keep(struct page *page, const char *text)
{
	g_autofree char *visible = text_visible(text);

	return g_string_chunk_insert(page->strings, visible);
}

/* The calling function's format and arguments, as a string that the page owns. */
#define KEEP_FORMATTED(page, format)                            \
	__extension__({                                         \
		g_autofree char *text = TEXT_FORMATTED(format); \
		keep(page, text);                               \
	})

static void clear_series(void *series)
{
	g_array_unref(((struct plot_series *)series)->points);
}

static void clear_block(void *pointer)
{
	struct block *block = pointer;

	if (block->table) {
		g_array_unref(block->table->columns);
		g_array_unref(block->table->cells);
		g_free(block->table);
	}
	if (block->plot) {
		g_array_unref(block->plot->series);
		g_array_unref(block->plot->ticks);
		g_free(block->plot);
	}
}

struct page *page_new(void)
{
	struct page *page = g_new0(struct page, 1);

	page->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	g_array_set_clear_func(page->blocks, clear_block);
	page->strings = g_string_chunk_new(4096);
	return page;
}

void page_free(struct page *page)
{
	if (!page)
		return;
	g_array_unref(page->blocks);
	g_string_chunk_free(page->strings);
	g_free(page);
}

static void add(struct page *page, struct block block)
{
	g_array_append_val(page->blocks, block);
}

void page_title(struct page *page, const char *format, ...)
{
	add(page, (struct block){ BLOCK_TITLE, TONE_STRONG, KEEP_FORMATTED(page, format) });
}

void page_heading(struct page *page, const char *format, ...)
{
	add(page, (struct block){ BLOCK_HEADING, TONE_STRONG, KEEP_FORMATTED(page, format) });
}

void page_paragraph(struct page *page, enum tone tone, const char *format, ...)
{
	add(page, (struct block){ BLOCK_PARAGRAPH, tone, KEEP_FORMATTED(page, format) });
}

void page_item(struct page *page, enum tone tone, const char *format, ...)
{
	add(page, (struct block){ BLOCK_ITEM, tone, KEEP_FORMATTED(page, format) });
}

void page_fact(struct page *page, const char *label, enum tone tone, const char *format, ...)
{
	const char *value = KEEP_FORMATTED(page, format);

	add(page, (struct block){ BLOCK_FACT, tone, value, keep(page, label ?: "") });
}

void page_fold(struct page *page, const char *format, ...)
{
	add(page, (struct block){ BLOCK_FOLD, TONE_PLAIN, KEEP_FORMATTED(page, format) });
}

void page_mark(struct page *page, const char *mark)
{
	page->mark = mark ? keep(page, mark) : NULL;
}

struct table *page_table(struct page *page, const char *format, ...)
{
	const char *caption = KEEP_FORMATTED(page, format);
	struct table *table = g_new0(struct table, 1);

	table->page = page;
	table->columns = g_array_new(FALSE, FALSE, sizeof(struct table_column));
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct table_cell));
	add(page, (struct block){ BLOCK_TABLE, TONE_STRONG, caption, page->mark, table });
	return table;
}

void table_group(struct table *table, const char *header)
{
	table->group = header ? keep(table->page, header) : NULL;
}

void table_column(struct table *table, enum column_style style, const char *header)
{
	struct table_column column = { style, table->group, keep(table->page, header ?: "") };

	g_array_append_val(table->columns, column);
}

static void add_cell(struct table *table, enum tone tone, const char *kept)
{
	struct table_cell cell = { tone, kept, g_steal_pointer(&table->band) };
	guint column = table->cells->len % table->columns->len;

	g_array_index(table->columns, struct table_column, column).used |= *kept != '\0';
	g_array_append_val(table->cells, cell);
}

void table_cell(struct table *table, enum tone tone, const char *text)
{
	add_cell(table, tone, keep(table->page, text ?: ""));
}

void table_cellf(struct table *table, enum tone tone, const char *format, ...)
{
	add_cell(table, tone, KEEP_FORMATTED(table->page, format));
}

void table_band(struct table *table, const char *text)
{
	table->band = keep(table->page, text);
}

void table_end_row(struct table *table)
{
	while (table->cells->len % table->columns->len)
		add_cell(table, TONE_PLAIN, "");
}

bool page_has_cell(const struct page *page, const char *text)
{
	for (guint i = 0; i < page->blocks->len; i++) {
		const struct table *table = g_array_index(page->blocks, struct block, i).table;

		for (guint at = 0; table && at < table->cells->len; at++)
			if (g_str_equal(g_array_index(table->cells, struct table_cell, at).text,
					text))
				return true;
	}
	return false;
}

GArray *table_used_columns(const struct table *table)
{
	GArray *used = g_array_new(FALSE, FALSE, sizeof(guint));

	for (guint i = 0; i < table->columns->len; i++)
		if (table_column_at(table, i)->used)
			g_array_append_val(used, i);
	return used;
}

const struct table_column *table_column_at(const struct table *table, guint column)
{
	return &g_array_index(table->columns, struct table_column, column);
}

guint table_rows(const struct table *table)
{
	return (table->cells->len + table->columns->len - 1) / table->columns->len;
}

struct table_cell table_cell_at(const struct table *table, guint row, guint column)
{
	guint at = row * table->columns->len + column;

	if (at >= table->cells->len)
		return (struct table_cell){ TONE_PLAIN, "" };
	return g_array_index(table->cells, struct table_cell, at);
}

guint table_group_span(const struct table *table, const GArray *columns, guint first)
{
	const guint *index = (const guint *)(const void *)columns->data;
	const char *group = table_column_at(table, index[first])->group;
	guint end = first + 1;

	while (end < columns->len && !g_strcmp0(table_column_at(table, index[end])->group, group))
		end++;
	return end - first;
}

struct plot *page_plot(struct page *page, const char *title, const char *x_label,
		       const char *y_label)
{
	struct plot *plot = g_new0(struct plot, 1);

	plot->page = page;
	plot->x_label = keep(page, x_label ?: "");
	plot->y_label = keep(page, y_label ?: "");
	plot->series = g_array_new(FALSE, FALSE, sizeof(struct plot_series));
	g_array_set_clear_func(plot->series, clear_series);
	plot->ticks = g_array_new(FALSE, FALSE, sizeof(struct plot_tick));
	add(page, (struct block){ BLOCK_PLOT, TONE_STRONG, keep(page, title ?: ""), page->mark,
				  .plot = plot });
	return plot;
}

void plot_tick(struct plot *plot, double x, const char *label)
{
	struct plot_tick tick = { x, keep(plot->page, label) };

	g_array_append_val(plot->ticks, tick);
}

void plot_logarithmic(struct plot *plot)
{
	plot->logarithmic = true;
}

void plot_series(struct plot *plot, enum series_style style, int colour, const char *name)
{
	struct plot_series series = { style, colour, keep(plot->page, name ?: ""),
				      g_array_new(FALSE, FALSE, sizeof(struct plot_point)) };

	g_array_append_val(plot->series, series);
}

void plot_point_range(struct plot *plot, double x, double y, double low, double high)
{
	struct plot_point point = { x, y, isfinite(low) ? low : y, isfinite(high) ? high : y };

	g_array_append_val(
		g_array_index(plot->series, struct plot_series, plot->series->len - 1).points,
		point);
	plot->has_points |= isfinite(x) && isfinite(y);
}

void plot_point(struct plot *plot, double x, double y)
{
	plot_point_range(plot, x, y, y, y);
}

static bool has_content(const struct block *block, bool for_html)
{
	if (block->plot)
		return for_html && block->plot->has_points;
	if (!block->table)
		return for_html || block->kind != BLOCK_FOLD;

	g_autoptr(GArray) used = table_used_columns(block->table);

	return used->len > 0;
}

/* Drops the headings and folds at the end that the next block would leave empty. */
static guint without_empty_parts(const struct block *blocks, guint count, enum block_kind next)
{
	bool ends_section = next == BLOCK_HEADING || next == BLOCK_NONE;

	if (count && blocks[count - 1].kind == BLOCK_FOLD && (ends_section || next == BLOCK_FOLD))
		count--;
	if (count && blocks[count - 1].kind == BLOCK_HEADING && ends_section)
		count--;
	return count;
}

struct block *page_blocks(const struct page *page, bool for_html)
{
	struct block *blocks = g_new0(struct block, page->blocks->len + 1);
	guint count = 0;

	for (guint i = 0; i < page->blocks->len; i++) {
		const struct block *block = &g_array_index(page->blocks, struct block, i);

		if (!has_content(block, for_html))
			continue;
		count = without_empty_parts(blocks, count, block->kind);
		blocks[count++] = *block;
	}
	blocks[without_empty_parts(blocks, count, BLOCK_NONE)].kind = BLOCK_NONE;
	return blocks;
}

static bool wants_colour(FILE *out)
{
	const char *refusal = g_getenv("NO_COLOR");

	return isatty(fileno(out)) && !(refusal && *refusal) &&
	       g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

int page_write(const struct page *page, FILE *out, enum report_format format)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (format == REPORT_HTML)
		page_as_html(page, text);
	else if (format == REPORT_MARKDOWN)
		page_as_markdown(page, text);
	else
		page_as_text(page, wants_colour(out), text);
	if (fwrite(text->str, 1, text->len, out) != text->len || fflush(out))
		return kcost_fail(KCOST_SYSTEM, "cannot write the report: %m");
	return 0;
}
