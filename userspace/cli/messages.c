// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <glib.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "lib/error.h"
#include "measure/stop.h"

static bool progress_shown;

static void wipe_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void say(const char *format, ...)
{
	g_autofree char *message = TEXT_FORMATTED(format);

	g_autofree char *line = text_visible(message);

	wipe_progress();
	fprintf(stderr, "kcost: %s\n", line);
}

int conclude(int status)
{
	if (status >= 0)
		return 0;
	say("%s", kcost_error());
	if (status == KCOST_INTERRUPTED)
		stop_by_signal(stop_signal());
	return status == KCOST_FINDING || status == KCOST_SUBJECT_FAILED ? EXIT_FINDING
									 : EXIT_USAGE;
}

void show_progress(size_t done, size_t total)
{
	static gint64 first_us, shown_us;
	gint64 now_us = g_get_monotonic_time();

	if (done <= 1)
		first_us = shown_us = now_us;
	if (done == total)
		wipe_progress();
	/* Drawing wakes the terminal's process, so it is done rarely, and between windows. */
	if (done <= 1 || done == total || now_us - shown_us < 250000 || !isatty(STDERR_FILENO))
		return;
	shown_us = now_us;
	progress_shown = true;
	fprintf(stderr, "\rrun %zu of %zu, about %.0f s left\033[K", done, total,
		(now_us - first_us) / 1e6 / (done - 1) * (total - done) + 0.5);
}
