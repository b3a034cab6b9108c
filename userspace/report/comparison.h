/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_COMPARISON_H
#define KCOST_REPORT_COMPARISON_H

#include "report/page.h"

/* Takes the result of comparison_make(). */
void comparison_show(struct page *page, const json_t *comparison);

#endif
