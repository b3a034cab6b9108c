/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_REMOTE_H
#define KCOST_MEASURE_REMOTE_H

#include <stdbool.h>

#include "lib/meter.h"

/* perf's --control protocol, by which a subject opens and closes its own windows. */
struct remote {
	int commands, acks; /* -1 when not given */
	char pending[64];
	size_t pending_size;
};

/* Takes perf's syntax: fifo:CTL[,ACK] or fd:CTL[,ACK]. */
int remote_open(const char *spec, struct remote *remote);

/* Obeys what has arrived. `counting` says whether a window is open; tree may be NULL. */
int remote_obey(struct remote *remote, struct kcost_tree *tree, bool *counting);

#endif
