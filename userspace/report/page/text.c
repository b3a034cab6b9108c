// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <string.h>

#include "report/page/model.h"

enum {
	PAGE_WIDTH = 100,
	INDENT = 2,
	GAP = 2,
	NARROWEST_PROSE = 30,
	WIDEST_TEXT = 40
};

struct writer {
	GString *out;
	bool colour;
	int column; /* where the text on this line ends */
};

/* Some of a table's columns, as they stand side by side. */
struct layout {
	const struct table *table;
	GArray *columns;
	int *widths; /* by the table's index */
	int indent;
};

static int character_width(gunichar character)
{
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += character_width(g_utf8_get_char(text));
	return width;
}

/* Cuts off what fits one line, at a space where there is one. */
static char *take_line(const char **rest, int width)
{
	const char *start = *rest, *end = start, *space = NULL;

	for (int used = 0; *end; end = g_utf8_next_char(end)) {
		if (*end == ' ' && end > start)
			space = end;
		used += character_width(g_utf8_get_char(end));
		if (used > width && end > start)
			break;
	}
	if (*end && space)
		end = space;
	*rest = end + strspn(end, " ");
	return g_strndup(start, end - start);
}

static void put_at(struct writer *writer, int column, enum tone tone, const char *text)
{
	static const char *const codes[] = { [TONE_STRONG] = "1",
					     [TONE_QUIET] = "2",
					     [TONE_GOOD] = "32",
					     [TONE_WARNING] = "33",
					     [TONE_BAD] = "31" };

	if (!*text)
		return;
	for (; writer->column < column; writer->column++)
		g_string_append_c(writer->out, ' ');
	if (writer->colour && codes[tone])
		g_string_append_printf(writer->out, "\033[%sm%s\033[0m", codes[tone], text);
	else
		g_string_append(writer->out, text);
	writer->column += width_of(text);
}

static void end_line(struct writer *writer)
{
	if (writer->column)
		g_string_append_c(writer->out, '\n');
	writer->column = 0;
}

/* Leaves the last line open. */
static void put_wrapped(struct writer *writer, int column, enum tone tone, const char *text)
{
	while (*text) {
		g_autofree char *line = take_line(&text, PAGE_WIDTH - column);

		put_at(writer, column, tone, line);
		if (*text)
			end_line(writer);
	}
}

static guint index_at(const struct layout *layout, guint place)
{
	return g_array_index(layout->columns, guint, place);
}

static const struct table_column *column_at(const struct layout *layout, guint place)
{
	return table_column_at(layout->table, index_at(layout, place));
}

static int span_width(const struct layout *layout, guint first, guint count)
{
	int width = -GAP;

	for (guint place = first; place < first + count; place++)
		width += layout->widths[index_at(layout, place)] + GAP;
	return width;
}

static int room_left(const struct layout *layout)
{
	return PAGE_WIDTH - layout->indent - span_width(layout, 0, layout->columns->len);
}

static int content_width(const struct table *table, guint column)
{
	int width = width_of(table_column_at(table, column)->header);

	for (guint row = 0; row < table_rows(table); row++) {
		int cell = width_of(table_cell_at(table, row, column).text);

		width = MAX(width, cell);
	}
	return width;
}

static int least_width(const struct table *table, guint column)
{
	int width = content_width(table, column);
	bool prose = table_column_at(table, column)->style == COLUMN_PROSE;

	return MIN(width, prose ? NARROWEST_PROSE : WIDEST_TEXT);
}

static void widen(const struct layout *layout, guint place, int wanted)
{
	int room = room_left(layout);

	layout->widths[index_at(layout, place)] += MAX(0, MIN(wanted, room));
}

/* Spare room goes to the group headers first, then to the columns that would wrap. */
static void share_room(const struct layout *layout)
{
	for (guint place = 0, span; place < layout->columns->len; place += span) {
		const char *group = column_at(layout, place)->group;

		span = table_group_span(layout->table, layout->columns, place);
		if (group)
			widen(layout, place, width_of(group) - span_width(layout, place, span));
	}
	for (guint place = 0; place < layout->columns->len; place++) {
		guint column = index_at(layout, place);

		widen(layout, place, content_width(layout->table, column) - layout->widths[column]);
	}
}

/* One box of a line; text that does not fit goes on in the same box of the next line. */
struct box {
	struct table_cell cell;
	int width;
	bool right;
};

static void put_boxes(struct writer *writer, int indent, struct box *boxes, guint count)
{
	for (bool more = true; more; end_line(writer)) {
		int column = indent;

		more = false;
		for (struct box *box = boxes; box < boxes + count; box++) {
			g_autofree char *line = take_line(&box->cell.text, box->width);
			int padding = box->right ? box->width - width_of(line) : 0;

			put_at(writer, column + padding, box->cell.tone, line);
			column += box->width + GAP;
			more |= *box->cell.text != '\0';
		}
	}
}

static void put_groups(struct writer *writer, const struct layout *layout)
{
	g_autofree struct box *boxes = g_new0(struct box, layout->columns->len);
	g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);

	for (guint place = 0, span; place < layout->columns->len; place += span) {
		const char *group = column_at(layout, place)->group;
		GString *header = g_string_new(group);

		span = table_group_span(layout->table, layout->columns, place);

		int width = span_width(layout, place, span),
		    dashes = width - width_of(header->str) - 1;

		for (int i = 0; group && i < dashes; i++)
			g_string_append(header, i ? "-" : " -");
		boxes[headers->len] = (struct box){ { TONE_QUIET, header->str }, width };
		g_ptr_array_add(headers, g_string_free(header, FALSE));
	}
	put_boxes(writer, layout->indent, boxes, headers->len);
}

static void put_part(struct writer *writer, const struct layout *layout)
{
	guint count = layout->columns->len;
	g_autofree struct box *boxes = g_new0(struct box, count);

	share_room(layout);
	put_groups(writer, layout);
	for (guint place = 0; place < count; place++)
		boxes[place] = (struct box){ { TONE_QUIET, column_at(layout, place)->header },
					     layout->widths[index_at(layout, place)],
					     column_at(layout, place)->style == COLUMN_NUMBER };
	put_boxes(writer, layout->indent, boxes, count);
	for (guint row = 0; row < table_rows(layout->table); row++) {
		put_wrapped(writer, INDENT, TONE_STRONG,
			    table_cell_at(layout->table, row, 0).band ?: "");
		end_line(writer);
		for (guint place = 0; place < count; place++)
			boxes[place].cell =
				table_cell_at(layout->table, row, index_at(layout, place));
		put_boxes(writer, layout->indent, boxes, count);
	}
}

/*
 * Takes the keys, and from the next column on as many others as fit, keeping a group together
 * where it can. Returns the column after.
 */
static guint fill_part(const struct layout *layout, const GArray *used, guint next)
{
	guint taken = 0, in_group = 0;
	const char *group = NULL;

	g_array_set_size(layout->columns, 0);
	for (guint i = 0; i < used->len; i++) {
		guint index = g_array_index(used, guint, i);
		const struct table_column *column = table_column_at(layout->table, index);

		if (i < next && column->style != COLUMN_KEY)
			continue;
		if (!column->group || g_strcmp0(column->group, group) != 0)
			in_group = 0;
		group = column->group;
		layout->widths[index] = least_width(layout->table, index);
		if (taken && room_left(layout) < GAP + layout->widths[index]) {
			guint returned = in_group < taken ? in_group : 0;

			g_array_set_size(layout->columns, layout->columns->len - returned);
			return i - returned;
		}
		g_array_append_val(layout->columns, index);
		taken += column->style != COLUMN_KEY;
		in_group++;
	}
	return used->len;
}

static void put_caption(struct writer *writer, const struct block *block, bool continued)
{
	g_autofree char *caption = g_strconcat(block->text, continued ? " (continued)" : "", NULL);
	g_autofree char *mark = block->label ? g_strdup_printf("[%s]", block->label) : g_strdup("");

	put_wrapped(writer, 0, TONE_STRONG, g_strchug(caption));
	if (*mark && writer->column + GAP + width_of(mark) > PAGE_WIDTH)
		end_line(writer);
	put_at(writer, writer->column ? writer->column + GAP : 0, TONE_WARNING, mark);
	end_line(writer);
}

static void put_table(struct writer *writer, const struct block *block)
{
	g_autoptr(GArray) used = table_used_columns(block->table);
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autofree int *widths = g_new0(int, block->table->columns->len);
	bool banded = table_cell_at(block->table, 0, 0).band;
	struct layout layout = { block->table, columns, widths, banded ? 2 * INDENT : INDENT };

	for (guint next = 0; next < used->len;) {
		if (next)
			g_string_append_c(writer->out, '\n');
		put_caption(writer, block, next > 0);
		next = fill_part(&layout, used, next);
		put_part(writer, &layout);
	}
}

static int widest_label(const struct block *fact)
{
	int widest = 0;

	for (; fact->kind == BLOCK_FACT; fact++)
		widest = MAX(widest, width_of(fact->label));
	return MIN(widest, WIDEST_TEXT);
}

static bool follows_closely(enum block_kind before, enum block_kind kind)
{
	if (before == BLOCK_NONE)
		return true;
	if (kind == BLOCK_TITLE || kind == BLOCK_HEADING)
		return false;
	if (before == BLOCK_HEADING || (before == BLOCK_TITLE && kind != BLOCK_TABLE))
		return true;
	if (kind == BLOCK_ITEM)
		return before == BLOCK_ITEM || before == BLOCK_PARAGRAPH;
	return kind == BLOCK_FACT && before == BLOCK_FACT;
}

void page_as_text(const struct page *page, bool colour, GString *out)
{
	g_autofree struct block *blocks = page_blocks(page, false);
	struct writer writer = { out, colour };
	enum block_kind before = BLOCK_NONE;
	int label_width = 0;

	for (const struct block *block = blocks; block->kind; before = block++->kind) {
		if (!follows_closely(before, block->kind))
			g_string_append_c(out, '\n');
		switch (block->kind) {
		case BLOCK_TABLE:
			put_table(&writer, block);
			break;
		case BLOCK_ITEM:
			put_at(&writer, INDENT, block->tone, "-");
			put_wrapped(&writer, INDENT + 2, block->tone, block->text);
			break;
		case BLOCK_FACT:
			if (before != BLOCK_FACT)
				label_width = widest_label(block);
			put_wrapped(&writer, INDENT, TONE_QUIET, block->label);
			if (writer.column > INDENT + label_width)
				end_line(&writer);
			put_wrapped(&writer, INDENT + label_width + GAP, block->tone, block->text);
			break;
		default:
			put_wrapped(&writer, 0, block->tone, block->text);
		}
		end_line(&writer);
	}
}
