/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_STOP_H
#define KCOST_MEASURE_STOP_H

/*
 * Call once before starting any process. From here on SIGINT, SIGTERM and SIGHUP only ask for a
 * stop, and no descendant outlives kcost, even after SIGKILL. The caller continues in a new
 * process.
 */
int stop_guard(void);

/* Fails with KCOST_INTERRUPTED once a stop has been asked for. */
int stop_check(void);

/* The signal that asked for it, or 0. */
int stop_signal(void);

#endif
