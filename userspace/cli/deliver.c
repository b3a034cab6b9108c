// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>

#include "base/document.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "lib/save.h"
#include "lib/scope.h"
#include "receipt/receipt.h"
#include "report/report.h"

/* The disk may have filled since the path was checked, and the measurement must not be lost. */
static int save_elsewhere(const json_t *receipt)
{
	g_autofree char *cause = g_strdup(kcost_error());
	g_autofree char *name = g_strdup_printf("kcost-receipt-%08x.json", arc4random());
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);

	if (kcost_save_json(path, receipt))
		return kcost_fail(KCOST_SYSTEM, "%s", cause);
	return kcost_fail(KCOST_SYSTEM, "%s. The receipt is in %s instead", cause, path);
}

/* In one write: stderr is unbuffered. */
static int print_tables(const json_t *receipt, FILE *tables)
{
	static char buffer[1 << 16];

	if (tables == stderr)
		setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));

	int status = report_write(tables, receipt, REPORT_TEXT);

	fflush(tables);
	if (tables == stderr)
		setvbuf(stderr, NULL, _IONBF, 0);
	return status;
}

int deliver(json_t *raw, const char *path, FILE *tables, json_t **wanted)
{
	/* The caller may still have to say why the schedule ended. */
	g_autofree char *earlier_error = g_strdup(kcost_error());
	const char *suffix = value_at(raw, "interrupted") ? ".partial" : "";
	g_autofree char *target = path ? g_strconcat(path, suffix, NULL) : NULL;
	json_auto_t *receipt = NULL;

	KCOST_TRY(receipt_assemble(raw, &receipt));

	int saved = target && kcost_save_json(target, receipt) ? save_elsewhere(receipt) : 0;
	int printed = print_tables(receipt, tables);

	KCOST_TRY(saved);
	if (target)
		say("saved %s%s", *suffix ? "the finished runs as " : "", target);
	KCOST_TRY(printed);
	if (wanted)
		*wanted = KCOST_TAKE(receipt);
	kcost_set_error("%s", earlier_error);
	return 0;
}
