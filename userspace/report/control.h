/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_CONTROL_H
#define KCOST_REPORT_CONTROL_H

#include <jansson.h>
#include <stdbool.h>

#include "report/page.h"

/* The interrupt control under its own heading. Only in full does it list every point. */
void report_control(struct page *page, const json_t *receipt, bool full);

/* Each counter's excess against interrupts, with its line and those of slope 0 and 1. */
void report_control_plots(struct page *page, const json_t *analysis);

#endif
