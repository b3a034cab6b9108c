// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Reads one thread's user counter and saved registers inside each interrupt of its loop. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf/side.h"

#define MAX_ERRNO 4095

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Places in the saved user registers. */
const volatile __u32 ip_offset, turns_offset;

struct kcost_side_log entries;

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(max_entries, 1);
} counter SEC(".maps");

SEC("raw_tp")
int kcost_side(void *args)
{
	const void *registers = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	struct kcost_side_sample sample;
	__u64 slot = entries.taken;

	bpf_probe_read_kernel(&sample.ip, sizeof(sample.ip), registers + ip_offset);
	if (sample.ip < entries.first_ip || sample.ip >= entries.end_ip ||
	    slot >= KCOST_SIDE_MAX_SAMPLES)
		return 0;
	/*
	 * The event belongs to the loop's thread, so this fails in any other. Some kernels refuse
	 * bpf_perf_event_read_value(); the loader checks the running time instead.
	 */
	sample.count = bpf_perf_event_read(&counter, 0);
	if (sample.count >= (__u64)-MAX_ERRNO)
		return 0;
	bpf_probe_read_kernel(&sample.turns_left, sizeof(sample.turns_left),
			      registers + turns_offset);
	entries.samples[slot] = sample;
	entries.taken = slot + 1;
	return 0;
}
