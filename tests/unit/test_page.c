// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "report/figure.h"
#include "report/page/model.h"

static void assert_text(const struct page *page, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	page_as_text(page, false, text);
	assert_string_equal(text->str, expected);
}

static void figures_round_across_their_units(void **state)
{
	(void)state;
	assert_string_equal(figure_time(999).text, "999 ns");
	assert_string_equal(figure_time(999.6).text, "1.00 us");
	assert_string_equal(figure_time(9996).text, "10.0 us");
	assert_string_equal(figure_time(-1234567).text, "-1.23 ms");
	assert_string_equal(figure_time(3.6e12).text, "3,600 s");
	assert_string_equal(figure_bytes(1536).text, "1.50 KiB");
	assert_string_equal(figure_brief(99999).text, "99,999");
	assert_string_equal(figure_brief(999600).text, "1.00M");
	assert_string_equal(figure_count(-123456).text, "-123,456");
	assert_string_equal(figure_count(9007199254740991.0).text, "9,007,199,254,740,991");
	assert_string_equal(figure_percent(0.0123).text, "1.2%");
}

static void only_zero_prints_as_zero(void **state)
{
	(void)state;
	assert_string_equal(figure_count(-0.0).text, "0");
	assert_string_equal(figure_count(0.0000244).text, "0.0000244");
	assert_string_equal(figure_count(1e-9).text, "1.00e-09");
	assert_string_equal(figure_spread(0).text, "±0%");
	assert_string_equal(figure_spread(1e-8).text, "±0.01%");
	assert_string_equal(figure_count(NAN).text, FIGURE_ABSENT);
	assert_string_equal(figure_brief(NAN).text, FIGURE_ABSENT);
	assert_string_equal(figure_time(INFINITY).text, FIGURE_ABSENT);
}

static void wide_characters_stay_aligned(void **state)
{
	g_autoptr(page_t) page = page_new();
	struct table *table = page_table(page, "T");

	(void)state;
	table_column(table, COLUMN_KEY, "row");
	table_column(table, COLUMN_TEXT, "unused");
	table_column(table, COLUMN_NUMBER, "n");
	table_cell(table, TONE_PLAIN, "行行");
	table_cell(table, TONE_PLAIN, "");
	table_cell(table, TONE_PLAIN, "128");
	assert_text(page, "T\n  row     n\n  行行  128\n");
}

static void a_wide_table_is_cut_between_its_groups(void **state)
{
	g_autoptr(page_t) page = page_new();
	g_autoptr(GString) text = g_string_new(NULL);

	(void)state;
	page_mark(page, "SMOKE");

	struct table *table = page_table(page, "T");

	table_column(table, COLUMN_KEY, "key");
	for (int i = 0; i < 4; i++) {
		table_group(table, i < 2 ? "left" : "right");
		table_column(table, COLUMN_NUMBER, "");
	}
	table_cell(table, TONE_PLAIN, "k");
	for (int i = 0; i < 4; i++)
		table_cellf(table, TONE_PLAIN, "%025d", i);
	page_as_text(page, false, text);
	assert_true(g_regex_match_simple("^T  \\[SMOKE\\]\n +left -+\n  key\n  k +0+  0+1\n\n"
					 "T \\(continued\\)  \\[SMOKE\\]\n +right -+\n  key\n"
					 "  k +0+2  0+3\n$",
					 text->str, 0, 0));
}

static void empty_parts_are_left_out(void **state)
{
	g_autoptr(page_t) page = page_new();

	(void)state;
	page_heading(page, "empty");
	table_column(page_table(page, "no cells"), COLUMN_KEY, "row");
	page_heading(page, "kept");
	page_item(page, TONE_PLAIN, "item");
	page_heading(page, "empty too");
	assert_text(page, "kept\n  - item\n");
}

static void no_label_of_a_plot_reaches_gnuplot(void **state)
{
	static const char label[] = "'\"`echo RAN`@1@<b>";
	g_autoptr(page_t) page = page_new();
	g_autofree char *gnuplot = g_find_program_in_path("gnuplot"), *svg = NULL;
	GQueue svgs = G_QUEUE_INIT;
	struct plot *plot = page_plot(page, "title", label, label);

	(void)state;
	if (!gnuplot) {
		print_message("gnuplot is not installed\n");
		skip();
	}
	plot_tick(plot, 1, label);
	plot_series(plot, SERIES_JOINED, 0, label);
	plot_point(plot, 1, 0);
	assert_int_equal(plots_as_svg((const struct plot *[]){ plot }, 1, 0, &svgs), 0);
	svg = g_queue_pop_head(&svgs);

	g_auto(GStrv) parts = g_strsplit(svg, ">&apos;&quot;`echo RAN`@1@&lt;b&gt;<", -1);

	assert_int_equal(g_strv_length(parts), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_round_across_their_units),
		cmocka_unit_test(only_zero_prints_as_zero),
		cmocka_unit_test(wide_characters_stay_aligned),
		cmocka_unit_test(a_wide_table_is_cut_between_its_groups),
		cmocka_unit_test(empty_parts_are_left_out),
		cmocka_unit_test(no_label_of_a_plot_reaches_gnuplot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
