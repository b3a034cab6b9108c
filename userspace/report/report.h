/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_REPORT_H
#define KCOST_REPORT_REPORT_H

#include <jansson.h>
#include <stdio.h>

enum report_format {
	REPORT_TEXT,
	REPORT_MARKDOWN,
	REPORT_HTML,
	REPORT_CSV
};

/* The receipt must be freshly derived, or verified. Text and Markdown give the main tables. */
int report_write(FILE *out, const json_t *receipt, enum report_format format);

/* The same with every column, as HTML always has it. CSV gains every reading. */
int report_write_full(FILE *out, const json_t *receipt, enum report_format format);

#endif
