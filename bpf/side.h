/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the side arm's probe and its loader share. */
#ifndef KCOST_BPF_SIDE_H
#define KCOST_BPF_SIDE_H

#include <linux/types.h>

#define KCOST_SIDE_MAX_SAMPLES 64

struct kcost_side_sample {
	__u64 ip;	  /* the next instruction that the loop would have run */
	__u64 turns_left; /* its count register */
	__u64 count;	  /* the perf event, read inside the entry */
};

struct kcost_side_log {
	__u64 first_ip, end_ip; /* entries from elsewhere are not sampled */
	__u64 taken;
	struct kcost_side_sample samples[KCOST_SIDE_MAX_SAMPLES];
};

#endif
