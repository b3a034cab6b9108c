// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/finding.h"

#include <glib.h>

#include "base/text.h"

struct finding finding_new(enum judgement judgement, const char *format, ...)
{
	char *evidence = TEXT_FORMATTED(format);
	return (struct finding){ judgement, evidence };
}
