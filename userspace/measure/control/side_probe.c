// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/control/side_probe.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "bpf/side.skel.h"
#include "lib/error.h"
#include "lib/irq_vectors.h"
#include "lib/scope.h"

#define ENTRY(program, name, fields) name "_entry"

/* The first carries the timer. Which of the others exist depends on the configuration. */
static const char *const entry_tracepoints[] = {
#ifdef __x86_64__
	KCOST_X86_VECTORS(ENTRY),
#endif
	"irq_handler_entry",
};

struct side_probe {
	struct side_bpf *skeleton;
	struct bpf_link *links[KCOST_COUNT(entry_tracepoints)];
};

static int load(struct side_probe *probe)
{
	libbpf_set_print(NULL);
	probe->skeleton = side_bpf__open();
	if (!probe->skeleton)
		return kcost_fail(KCOST_SYSTEM, "cannot open the side arm's probe: %m");
	probe->skeleton->rodata->ip_offset = anchored_ip_offset;
	probe->skeleton->rodata->turns_offset = anchored_turns_offset;
	if (!side_bpf__load(probe->skeleton))
		return 0;
	if (errno == EPERM)
		return kcost_fail(KCOST_UNAVAILABLE, "its probe may not be loaded; run as root, or "
						     "with CAP_BPF and CAP_PERFMON");
	return kcost_fail(KCOST_UNAVAILABLE,
			  "the kernel refused its probe (%m); use Linux 6.1 or later, with BTF");
}

int side_probe_open(struct side_probe **probe)
{
	g_autoptr(side_probe) draft = g_new0(struct side_probe, 1);

	KCOST_TRY(load(draft));
	for (size_t i = 0; i < KCOST_COUNT(entry_tracepoints); i++) {
		draft->links[i] = bpf_program__attach_raw_tracepoint(
			draft->skeleton->progs.kcost_side, entry_tracepoints[i]);
		if (!draft->links[i] && (i == 0 || errno != ENOENT))
			return kcost_fail(KCOST_UNAVAILABLE, "cannot attach its probe to %s: %m",
					  entry_tracepoints[i]);
	}
	*probe = g_steal_pointer(&draft);
	return 0;
}

void side_probe_close(struct side_probe *probe)
{
	for (size_t i = 0; i < KCOST_COUNT(probe->links); i++)
		bpf_link__destroy(probe->links[i]);
	side_bpf__destroy(probe->skeleton);
	g_free(probe);
}

int side_probe_aim(struct side_probe *probe, const struct anchored_loop *loop, int event_fd)
{
	const __u32 key = 0;

	if (bpf_map_update_elem(bpf_map__fd(probe->skeleton->maps.counter), &key, &event_fd,
				BPF_ANY))
		return kcost_fail(KCOST_UNAVAILABLE, "cannot hand the counter to its probe: %m");
	probe->skeleton->bss->entries =
		(struct kcost_side_log){ .first_ip = loop->after_read, .end_ip = loop->end };
	return 0;
}

const struct kcost_side_log *side_probe_log(const struct side_probe *probe)
{
	return &probe->skeleton->bss->entries;
}
