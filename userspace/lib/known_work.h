/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Work whose effect on the counters is known. */
#ifndef KCOST_LIB_KNOWN_WORK_H
#define KCOST_LIB_KNOWN_WORK_H

#include <stdint.h>

#define KCOST_KNOWN_LOOP_INSTRUCTIONS 2

/* Each turn is two instructions, one of them a conditional branch. At least one turn. */
void kcost_known_loop(uint64_t turns);

/* Misses in both L1 caches and in the branch predictor, and enters the kernel. */
void kcost_mixed_work(void);

#endif
