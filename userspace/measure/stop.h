/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_STOP_H
#define KCOST_MEASURE_STOP_H

/*
 * Call once before starting any process. From here on SIGINT, SIGTERM, SIGHUP and SIGQUIT only ask
 * for a stop, and no descendant outlives kcost, even after SIGKILL. The caller continues in a new
 * process.
 */
int stop_guard(void);

/* Fails with KCOST_INTERRUPTED once a stop has been asked for. */
int stop_check(void);

/* The signal that asked for it, or 0. */
int stop_signal(void);

/* Ends kcost the way this signal would have, so that the caller's shell sees it. */
__attribute__((noreturn)) void stop_by_signal(int signal);

/* Becomes readable on each such signal and on SIGCHLD; -1 before stop_guard(). */
int stop_wake_fd(void);

/* Once for each: a signal that came to kcost alone, and not from the terminal to its whole job. */
int stop_take_private_signal(void);

#endif
