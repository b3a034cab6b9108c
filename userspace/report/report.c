// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/report.h"

#include <string.h>

#include "lib/error.h"
#include "lib/scope.h"
#include "report/control.h"
#include "report/host.h"
#include "report/sections.h"

static void fill_page(struct page *page, const struct view *view)
{
	bool control = !strcmp(view->kind, "control");

	report_opening(page, view);
	if (view->campaign)
		report_campaign(page, view);
	else if (!strcmp(view->kind, "marginal"))
		report_marginal(page, view);
	else if (!control)
		report_summaries(page, view);
	if (control || view->full)
		report_control(page, view->receipt);
	if (view->campaign)
		report_gates(page, view);
	if (view->campaign && view->full)
		report_host_evidence(page, view->receipt);
	report_caveats(page, view);
	report_standing(page, view);
	if (view->campaign && !view->full)
		page_paragraph(page, TONE_QUIET,
			       "For every column: kcost report --full RECEIPT.json. For plots: "
			       "--format html.");
}

static int write_csv(FILE *out, const struct view *view)
{
	g_autoptr(GString) text = g_string_new(NULL);

	report_csv(text, view);
	if (fputs(text->str, out) == EOF || fflush(out))
		return kcost_fail(KCOST_SYSTEM, "cannot write the report: %m");
	return 0;
}

static int write_report(FILE *out, const json_t *receipt, enum report_format format, bool full)
{
	KCOST_CLEANUP(view_close) struct view view;

	view_open(&view, receipt, format, full);
	if (format == REPORT_CSV)
		return write_csv(out, &view);

	g_autoptr(page_t) page = page_new();

	fill_page(page, &view);
	return page_write(page, out, format);
}

int report_write(FILE *out, const json_t *receipt, enum report_format format)
{
	return write_report(out, receipt, format, false);
}

int report_write_full(FILE *out, const json_t *receipt, enum report_format format)
{
	return write_report(out, receipt, format, true);
}
