/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_RECEIPT_FINDING_H
#define KCOST_RECEIPT_FINDING_H

enum judgement {
	JUDGED_HOLDS,
	JUDGED_VIOLATED,
	JUDGED_NOT_APPLICABLE,
	JUDGED_NOT_CHECKABLE,
};

/* What an audit says of one falsifier. */
struct finding {
	enum judgement judgement;
	char *evidence; /* one line; starts with the JSON path at fault, if any. g_free() it */
};

struct finding finding_new(enum judgement judgement, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
