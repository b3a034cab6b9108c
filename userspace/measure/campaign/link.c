// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <inttypes.h>

#include "base/shape.h"
#include "lib/error.h"
#include "measure/campaign/driver.h"

int link_start(struct link *link, const struct build *build, char *const *argv, int timeout_ms)
{
	const struct process_spec spec = {
		.argv = argv ?: build->run,
		.environment = build->environment,
		.directory = build->row->directory,
		.cpus = &build->row->cpus,
		.streams = PROCESS_PIPED,
		.as_invoker = true,
	};

	*link = (struct link){
		.row = build->row,
		.driver = build->row->abi ? &frames_driver : &lines_driver,
		.timeout_ms = timeout_ms,
		.facts = json_object(),
	};
	return process_start(&spec, &link->process);
}

int link_release(struct link *link)
{
	int status = process_release(&link->process);

	/* A row that cannot start costs that row alone. */
	return status < 0 && status != KCOST_INTERRUPTED ? KCOST_SUBJECT_FAILED : status;
}

int link_begin(struct link *link, uint64_t contexts)
{
	link->contexts = contexts;
	return link->driver->begin(link);
}

int link_finish(struct link *link)
{
	KCOST_TRY(link->driver->finish(link));

	int status = process_await(&link->process, -1, link->timeout_ms);

	if (status < 0)
		return kcost_fail(status, "after the end of its input: %s", kcost_error());
	process_end(&link->process);
	return process_check_exit(&link->process);
}

void link_end(struct link *link)
{
	process_end(&link->process);
	json_decref(link->facts);
	*link = (struct link){ 0 };
}

int64_t link_deadline(const struct link *link)
{
	return g_get_monotonic_time() + link->timeout_ms * G_TIME_SPAN_MILLISECOND;
}

int link_receive(struct link *link, void *buffer, size_t size, int64_t deadline)
{
	int64_t left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
	int status = process_receive(&link->process, buffer, size, MAX(left_ms, 1));

	if (status == KCOST_SUBJECT_FAILED && g_get_monotonic_time() >= deadline)
		return kcost_fail(status,
				  "no whole reply in %g s; a row must flush each reply, and "
				  "--timeout allows it longer",
				  link->timeout_ms / 1000.0);
	return status;
}

int link_check_number(const char *name, uint64_t number)
{
	if (number > LARGEST_INTEGER)
		return kcost_fail(KCOST_SUBJECT_FAILED,
				  "it gave %" PRIu64 " as %s, which is 2^53 or more", number, name);
	return 0;
}
