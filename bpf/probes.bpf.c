// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/*
 * The probes, as one object. A "raw_tp" program loads whatever its section is called, and
 * lib/probes_attach.c attaches it to those of its tracepoints that exist.
 */
#include "bpf/tasks.bpf.h"
#include "bpf/syscalls.bpf.h"
#include "bpf/interrupts.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
