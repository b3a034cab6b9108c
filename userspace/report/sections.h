/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_SECTIONS_H
#define KCOST_REPORT_SECTIONS_H

#include "report/page.h"
#include "report/view.h"

/* The figures of each kind of receipt. */
void report_summaries(struct page *page, const struct view *view); /* stat and regions */
void report_marginal(struct page *page, const struct view *view);
void report_campaign(struct page *page, const struct view *view);

/* A campaign's footprint, and the gates, census and toolchains behind it. */
void report_footprint(struct page *page, const struct view *view);
void report_gates(struct page *page, const struct view *view);

/* What stands before and after the figures of every kind. */
void report_opening(struct page *page, const struct view *view);
void report_caveats(struct page *page, const struct view *view);
void report_standing(struct page *page, const struct view *view);

/* Where the window opens and closes, and how far sys_ns is off. The second may be NULL. */
const char *window_sentence(const struct view *view);
char *system_time_errors(const struct view *view);

void report_csv(GString *out, const struct view *view);

#endif
