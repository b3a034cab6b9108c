/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The interface of /dev/kcost. Opening the device takes CAP_PERFMON or CAP_SYS_ADMIN.
 *
 * An open file holds at most one watch and one injection, and both end when the last descriptor
 * or mapping of the file goes. Reserved fields must be zero.
 */
#ifndef KCOST_IOCTL_H
#define KCOST_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KCOST_DEVICE "/dev/kcost"
#define KCOST_MODULE_VERSION "0.1.0"

/* Raised with any change to this file's structures or to the record in bpf/tally.h. */
#define KCOST_MODULE_ABI 1

/* This request and its structure never change, so that any two versions can tell each other. */
struct kcost_version {
	__u32 abi;	  /* KCOST_MODULE_ABI */
	char release[28]; /* KCOST_MODULE_VERSION, NUL-terminated */
};

enum kcost_watch_scope {
	KCOST_WATCH_PROCESS = 1, /* every thread of one process, and none of its children */
	KCOST_WATCH_THREAD = 2,	 /* the calling thread */
};

#define KCOST_WATCH_AFTER_EXEC (1U << 0) /* count nothing until the subject's next exec */

#define KCOST_COUNTS_USER_RETURNS (1U << 0)

/* Over all files: every watch lengthens every interrupt and context switch of the machine. */
#define KCOST_MAX_WATCHES 256

/*
 * Starts counting into one record per possible CPU, or just one for a thread. Map them read-only
 * at offset 0.
 * Errors: EINVAL, ESRCH (no such process), EBUSY (this file has one), EMFILE (too many).
 */
struct kcost_watch_request {
	__u32 scope; /* in: enum kcost_watch_scope */
	__s32 pid; /* in: in the caller's PID namespace; 0 is the caller, and a must for a thread */
	__u32 flags;	/* in: KCOST_WATCH_AFTER_EXEC */
	__u32 slots;	/* out: number of records */
	__u32 features; /* out: KCOST_COUNTS_* */
	__u32 reserved;
};

enum kcost_inject_kind {
	KCOST_INJECT_TIMER = 1, /* a high-resolution timer on the CPU itself */
	KCOST_INJECT_IPI = 2,	/* function-call IPIs, paced by a timer on another CPU */
};

#define KCOST_INJECT_MAX_HZ 100000
#define KCOST_INJECT_MAX_MS 60000

/*
 * Starts interrupting one CPU. A CPU takes part in one injection at a time, as target or sender.
 * Errors: EINVAL, ENXIO (a CPU is not online), EBUSY (this file or a CPU is taken until a stop),
 * EOPNOTSUPP (the kernel's timers are too coarse for the rate).
 */
struct kcost_inject_request {
	__u32 kind;	   /* enum kcost_inject_kind */
	__u32 cpu;	   /* takes the interrupts */
	__u32 sender_cpu;  /* sends the IPIs, and is not `cpu`; 0 for a timer */
	__u32 rate_hz;	   /* 1 to KCOST_INJECT_MAX_HZ */
	__u32 duration_ms; /* 1 to KCOST_INJECT_MAX_MS; it then ends by itself */
	__u32 reserved;
};

enum kcost_inject_end {
	KCOST_INJECT_STOPPED = 1,  /* it ran until the stop request */
	KCOST_INJECT_EXPIRED = 2,  /* its duration ran out first */
	KCOST_INJECT_CPU_LOST = 3, /* the target or the sender went offline first */
};

/* Stops the injection and frees its CPUs. Errors: ENOENT (none was started). */
struct kcost_inject_result {
	__u64 delivered;  /* times the handler ran on the target CPU */
	__u64 missed;	  /* periods with no delivery, because the one before was still due */
	__u64 elapsed_ns; /* CLOCK_MONOTONIC, from start to end */
	__u32 end;	  /* enum kcost_inject_end */
	__u32 reserved;
};

#define KCOST_IOCTL_TYPE 0xCD
#define KCOST_IOCTL_VERSION _IOR(KCOST_IOCTL_TYPE, 0x20, struct kcost_version)
#define KCOST_IOCTL_WATCH _IOWR(KCOST_IOCTL_TYPE, 0x21, struct kcost_watch_request)
#define KCOST_IOCTL_INJECT _IOW(KCOST_IOCTL_TYPE, 0x22, struct kcost_inject_request)
#define KCOST_IOCTL_STOP _IOR(KCOST_IOCTL_TYPE, 0x23, struct kcost_inject_result)

#endif
