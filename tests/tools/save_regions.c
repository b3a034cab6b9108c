// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* save_regions RECEIPT: writes a real regions receipt, with one region inside another. */
#include <kcost.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/error.h"

static int measure(struct kcost_session *session, const char *path)
{
	struct kcost_region *outer, *inner;

	KCOST_TRY(kcost_region_get(session, "outer", &outer));
	KCOST_TRY(kcost_region_get(session, "inner", &inner));
	kcost_begin(outer);
	for (int i = 0; i < 100; i++) {
		kcost_begin(inner);
		getppid();
		KCOST_TRY(kcost_end(inner));
	}
	KCOST_TRY(kcost_end(outer));
	return kcost_save_receipt(session, path);
}

int main(int argc, char **argv)
{
	struct kcost_session *session = NULL;
	int failed = argc != 2 || kcost_open(NULL, &session) || measure(session, argv[1]);

	if (failed)
		fprintf(stderr, "%s\n", kcost_error());
	kcost_close(session);
	return failed;
}
