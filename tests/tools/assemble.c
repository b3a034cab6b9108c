// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Turns the `raw` on standard input into a whole receipt, as the measuring commands do. */
#include <stdio.h>

#include "base/document.h"
#include "lib/error.h"
#include "receipt/receipt.h"

int main(void)
{
	json_auto_t *raw = NULL, *receipt = NULL;

	if (document_load("/dev/stdin", 1 << 30, &raw) || receipt_assemble(raw, &receipt)) {
		fprintf(stderr, "%s\n", kcost_error());
		return 2;
	}
	return json_dumpf(receipt, stdout, JSON_COMPACT) ? 2 : 0;
}
