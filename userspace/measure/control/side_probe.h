/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_CONTROL_SIDE_PROBE_H
#define KCOST_MEASURE_CONTROL_SIDE_PROBE_H

#include <glib.h>

#include "bpf/side.h"
#include "measure/control/anchored_loop.h"

typedef struct side_probe side_probe;

/* Loads the probe and attaches it to every interrupt entry that has a tracepoint. */
int side_probe_open(struct side_probe **probe);
void side_probe_close(struct side_probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(side_probe, side_probe_close)

/* Empties the log, and from now on samples this loop with the calling thread's perf event. */
int side_probe_aim(struct side_probe *probe, const struct anchored_loop *loop, int event_fd);

const struct kcost_side_log *side_probe_log(const struct side_probe *probe);

#endif
