// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "base/text.h"
#include "lib/error.h"
#include "report/page/model.h"

#define PLOTS_AT_ONCE 128

static const char style[] =
	":root { color-scheme: light; --line: #d8dee4; --quiet: #57606a; }\n"
	"body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;\n"
	"  max-width: 1180px; margin: 0 auto; padding: 24px 28px 64px; overflow-wrap: anywhere; }\n"
	"h1 { font-size: 26px; margin: 0 0 12px; }\n"
	"h2 { font-size: 19px; margin: 32px 0 12px; padding-bottom: 4px;\n"
	"  border-bottom: 1px solid var(--line); }\n"
	"p, ul, dl { margin: 10px 0; } p, li { max-width: 105ch; }\n"
	"dl { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: 3px 18px; }\n"
	"dt { color: var(--quiet); } dd { margin: 0; }\n"
	"summary { cursor: pointer; padding: 5px 0; color: #0a58a8; }\n"
	".table { overflow-x: auto; margin: 16px 0; }\n"
	".caption, figcaption { font-weight: 600; font-size: 14px; margin-bottom: 4px; }\n"
	"table { border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; "
	"}\n"
	"table:has(.group) { width: 100%; }\n"
	"th, td { padding: 3px 10px; text-align: left; white-space: nowrap; vertical-align: top; "
	"}\n"
	"th { font-weight: 500; color: var(--quiet); }\n"
	"thead tr:last-child th { border-bottom: 1px solid #8c959f; }\n"
	"th.group { text-align: center; background: #eef2f6; color: inherit;\n"
	"  border: solid #fff; border-width: 0 3px; }\n"
	"th.band { font-weight: 600; color: inherit; background: #f6f8fa; white-space: normal; }\n"
	"tbody tr:hover { background: #f0f6fc; } td { border-top: 1px solid #eef1f4; }\n"
	".number { text-align: right; } .prose { white-space: normal; min-width: 30ch; }\n"
	".strong { font-weight: 600; } .quiet { color: var(--quiet); } .good { color: #116329; }\n"
	".warning { color: #8a5700; } .bad { color: #b3261e; }\n"
	".mark { font-size: 11px; font-weight: 600; white-space: nowrap; color: #6b4400;\n"
	"  background: #fff1c2; border-radius: 9px; padding: 1px 7px; }\n"
	".plots { display: grid; gap: 14px; margin: 16px 0;\n"
	"  grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); }\n"
	"figure { margin: 0; padding: 10px 12px; border: 1px solid var(--line);\n"
	"  border-radius: 8px; break-inside: avoid; }\n"
	".plots p { grid-column: 1 / -1; }\n"
	"figure svg { display: block; width: 100%; height: auto; }\n"
	".legend { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 12.5px; }\n";

static const char *const tones[] = { "", "strong", "quiet", "good", "warning", "bad" };

struct writer {
	GString *out;
	guint plots;
	GQueue drawn; /* the SVG of the next plots */
	bool in_fold;
	bool no_gnuplot; /* said once for each set of plots */
};

/* Every argument is escaped. */
G_GNUC_PRINTF(2, 3) static void put(GString *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
	va_end(arguments);
	g_string_append(out, markup);
}

static void put_element(GString *out, const char *tag, const char *kind, enum tone tone,
			const char *text)
{
	if (*kind || tone)
		put(out, "<%s class=\"%s%s%s\">%s</%s>", tag, kind, *kind && tone ? " " : "",
		    tones[tone], text, tag);
	else
		put(out, "<%s>%s</%s>", tag, text, tag);
}

static void put_caption(GString *out, const struct block *block)
{
	put(out, "%s", block->text);
	if (block->label)
		put(out, " <span class=\"mark\">%s</span>", block->label);
}

static const char *class_of(const struct table_column *column)
{
	if (column->style == COLUMN_NUMBER)
		return "number";
	return column->style == COLUMN_PROSE ? "prose" : "";
}

static void put_headers(GString *out, const struct table *table, const GArray *used)
{
	const guint *index = (const guint *)(const void *)used->data;

	if (table_group_span(table, used, 0) < used->len ||
	    table_column_at(table, index[0])->group) {
		put(out, "<tr>");
		for (guint i = 0, span; i < used->len; i += span) {
			const char *group = table_column_at(table, index[i])->group;

			span = table_group_span(table, used, i);
			put(out, "<th colspan=\"%u\" class=\"%s\">%s</th>", span,
			    group ? "group" : "", group ?: "");
		}
		put(out, "</tr>\n");
	}
	put(out, "<tr>");
	for (guint i = 0; i < used->len; i++) {
		const struct table_column *column = table_column_at(table, index[i]);

		put_element(out, "th", class_of(column), TONE_PLAIN, column->header);
	}
	put(out, "</tr>\n");
}

static void put_table(GString *out, const struct block *block)
{
	const struct table *table = block->table;
	g_autoptr(GArray) used = table_used_columns(table);

	put(out, "<div class=\"table\"><div class=\"caption\">");
	put_caption(out, block);
	put(out, "</div>\n<table><thead>");
	put_headers(out, table, used);
	put(out, "</thead><tbody>\n");
	for (guint row = 0; row < table_rows(table); row++) {
		const char *band = table_cell_at(table, row, 0).band;

		if (band)
			put(out, "<tr><th colspan=\"%u\" class=\"band\">%s</th></tr>\n", used->len,
			    band);
		put(out, "<tr>");
		for (guint i = 0; i < used->len; i++) {
			guint column = g_array_index(used, guint, i);
			struct table_cell cell = table_cell_at(table, row, column);

			put_element(out, "td", class_of(table_column_at(table, column)), cell.tone,
				    cell.text);
		}
		put(out, "</tr>\n");
	}
	put(out, "</tbody></table></div>");
}

static void put_legend(GString *out, const struct plot *plot)
{
	static const char *const signs[] = { [SERIES_POINTS] = "●",
					     [SERIES_JOINED] = "●",
					     [SERIES_LINE] = "━",
					     [SERIES_DASHED] = "┅" };

	put(out, "<div class=\"legend\">");
	for (guint i = 0; i < plot->series->len; i++) {
		const struct plot_series *series =
			&g_array_index(plot->series, struct plot_series, i);

		if (*series->name)
			put(out, "<span><span style=\"color: %s\">%s</span> %s</span>",
			    plot_colour(series), signs[series->style], series->name);
	}
	put(out, "</div>");
}

/* Starting gnuplot takes far longer than a plot does. */
static int draw_ahead(struct writer *writer, const struct block *block)
{
	const struct plot *plots[PLOTS_AT_ONCE];
	guint count = 0;

	for (; block->kind && count < PLOTS_AT_ONCE; block++)
		if (block->kind == BLOCK_PLOT)
			plots[count++] = block->plot;
	return plots_as_svg(plots, count, writer->plots, &writer->drawn);
}

static void put_plot(struct writer *writer, const struct block *block)
{
	if (writer->no_gnuplot)
		return;

	int status = g_queue_is_empty(&writer->drawn) ? draw_ahead(writer, block) : 0;
	g_autofree char *svg = g_queue_pop_head(&writer->drawn);

	writer->plots++;
	if (status < 0) {
		g_autofree char *why = text_visible(kcost_error());

		writer->no_gnuplot = status == KCOST_UNAVAILABLE;
		put(writer->out, "<p class=\"warning\">%s left out: %s.</p>",
		    writer->no_gnuplot ? "These plots are" : "A plot is", why);
		return;
	}
	put(writer->out, "<figure><figcaption>");
	put_caption(writer->out, block);
	g_string_append_printf(writer->out, "</figcaption>\n%s\n", svg);
	put_legend(writer->out, block->plot);
	put(writer->out, "</figure>");
}

static void end_fold(struct writer *writer)
{
	if (writer->in_fold)
		put(writer->out, "</details>\n");
	writer->in_fold = false;
}

static void put_block(struct writer *writer, const struct block *block)
{
	GString *out = writer->out;

	if (block->kind != BLOCK_PLOT)
		writer->no_gnuplot = false;
	switch (block->kind) {
	case BLOCK_TITLE:
	case BLOCK_HEADING:
		end_fold(writer);
		put_element(out, block->kind == BLOCK_TITLE ? "h1" : "h2", "", TONE_PLAIN,
			    block->text);
		break;
	case BLOCK_FOLD:
		end_fold(writer);
		put(out, "<details><summary>%s</summary>", block->text);
		writer->in_fold = true;
		break;
	case BLOCK_FACT:
		put_element(out, "dt", "", TONE_PLAIN, block->label);
		put_element(out, "dd", "", block->tone, block->text);
		break;
	case BLOCK_TABLE:
		put_table(out, block);
		break;
	case BLOCK_PLOT:
		put_plot(writer, block);
		break;
	default:
		put_element(out, block->kind == BLOCK_ITEM ? "li" : "p", "", block->tone,
			    block->text);
	}
	g_string_append_c(out, '\n');
}

void page_as_html(const struct page *page, GString *out)
{
	static const struct {
		const char *open, *close;
	} around[] = { [BLOCK_ITEM] = { "<ul>\n", "</ul>\n" },
		       [BLOCK_FACT] = { "<dl>\n", "</dl>\n" },
		       [BLOCK_PLOT] = { "<div class=\"plots\">\n", "</div>\n" } };
	g_autofree struct block *blocks = page_blocks(page, true);
	struct writer writer = { out };

	put(out,
	    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	    "<meta http-equiv=\"Content-Security-Policy\" "
	    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>%s</title>\n",
	    blocks->kind == BLOCK_TITLE ? blocks->text : "kcost");
	g_string_append_printf(out, "<style>\n%s</style>\n</head>\n<body>\n", style);
	for (const struct block *block = blocks; block->kind; block++) {
		if (block == blocks || block[-1].kind != block->kind)
			g_string_append(out, around[block->kind].open ?: "");
		put_block(&writer, block);
		if (block[1].kind != block->kind)
			g_string_append(out, around[block->kind].close ?: "");
	}
	end_fold(&writer);
	put(out, "</body>\n</html>\n");
}
