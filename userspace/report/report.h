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

int report_write(FILE *out, const json_t *receipt, enum report_format format);

#endif
