/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_CONTROL_H
#define KCOST_REPORT_CONTROL_H

#include <jansson.h>

#include "report/page.h"

/* The interrupt control under its own heading. */
void report_control(struct page *page, const json_t *receipt);

/* Each counter's excess against interrupts, with its line and those of slope 0 and 1. */
void report_control_plots(struct page *page, const json_t *analysis);

#endif
