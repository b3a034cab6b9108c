/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* The few kernel types that the probes touch. CO-RE finds their real layout at load time. */
#ifndef KCOST_BPF_KERNEL_H
#define KCOST_BPF_KERNEL_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#define CLONE_THREAD 0x10000
#define BINPRM_FLAGS_ENFORCE_NONDUMP 1
#define TS_COMPAT 2  /* x86: in thread_info.status */
#define TIF_32BIT 22 /* arm64: a bit of thread_info.flags */

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	__u32 val;
} kuid_t;

typedef struct {
	__u32 val;
} kgid_t;

/* 64 bits, whose declaration changed in Linux 6.3. */
typedef struct {
	__u64 val;
} kernel_cap_t;

struct cred {
	kuid_t uid, euid;
	kgid_t gid, egid;
	kernel_cap_t cap_permitted;
};

struct thread_info {
	unsigned long flags;
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	void *stack;
	unsigned long nvcsw, nivcsw;
	const struct cred *cred;
	struct bpf_local_storage *bpf_storage;
};

struct linux_binprm {
	unsigned int per_clear;
	unsigned int interp_flags;
};

struct irqaction {
	struct irqaction *next;
};

#pragma clang attribute pop

/* Linux 6.10 added these two; the verifier's own list of functions says whether they exist. */
extern void bpf_preempt_disable(void) __weak __ksym;
extern void bpf_preempt_enable(void) __weak __ksym;

enum special_kfunc_type {
	KF_bpf_preempt_disable
};

#define CAN_DISABLE_PREEMPTION \
	bpf_core_enum_value_exists(enum special_kfunc_type, KF_bpf_preempt_disable)

#endif
