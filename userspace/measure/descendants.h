/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_DESCENDANTS_H
#define KCOST_MEASURE_DESCENDANTS_H

/*
 * For a subreaper: ends and reaps every descendant, and returns how many had to be signalled. Each
 * gets patience_ms to finish, then SIGTERM, then SIGKILL.
 */
int descendants_end(int patience_ms);

#endif
