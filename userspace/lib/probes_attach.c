// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Attaches the probes to the tracepoints that this kernel has, and notes what the others cost. */
#include <errno.h>

#include <bpf/bpf.h>

#include "lib/error.h"
#include "lib/irq_vectors.h"
#include "lib/probes_parts.h"
#include "lib/scope.h"

#define FIELD(name) (1U << KCOST_TALLY_##name)
#define KIND(name) (1U << (KCOST_TALLY_IRQS_BY_KIND + KCOST_IRQ_##name))
#define IRQ_TOTALS (FIELD(IRQS) | FIELD(IRQS_USER) | FIELD(IRQ_NS))
#define FAULT_FIELDS (FIELD(FAULTS) | FIELD(FAULTS_USER))

struct hook {
	const char *program;
	const char *tracepoint; /* NULL for a tp_btf program, which names its own */
	unsigned int fields;	/* those that are absent without it */
	const char *why;	/* NULL if nothing can be counted without it */
};

#define ESSENTIAL(program, tracepoint)       \
	{                                    \
		program, tracepoint, 0, NULL \
	}
#define OPTIONAL(program, tracepoint, fields)                                    \
	{                                                                        \
		program, tracepoint, fields,                                     \
			"the kernel has no " tracepoint " tracepoint; boot one " \
			"that has it, as Debian's do"                            \
	}
#define VECTOR(program, name, fields)             \
	OPTIONAL(program, name "_entry", fields), \
		OPTIONAL("kcost_irq_exit", name "_exit", (fields)&FIELD(IRQ_NS))

static const struct hook hooks[] = {
	ESSENTIAL("kcost_switch", NULL),
	ESSENTIAL("kcost_new_task", NULL),
	ESSENTIAL("kcost_exec", NULL),
	OPTIONAL("kcost_arrive", "sched_exit_tp", 0),
	OPTIONAL("kcost_device", "irq_handler_entry", KIND(DEVICE) | IRQ_TOTALS),
	OPTIONAL("kcost_irq_exit", "irq_handler_exit", FIELD(IRQ_NS)),
	OPTIONAL("kcost_soft_enter", "softirq_entry", FIELD(SOFTIRQ_NS)),
	OPTIONAL("kcost_soft_exit", "softirq_exit", FIELD(SOFTIRQ_NS)),
#ifdef __x86_64__
	OPTIONAL("kcost_fault_user", "page_fault_user", FAULT_FIELDS),
	OPTIONAL("kcost_fault_kernel", "page_fault_kernel", FIELD(FAULTS)),
	KCOST_X86_VECTORS(VECTOR),
	OPTIONAL("kcost_nmi", "nmi_handler", KIND(NMI)),
#endif
	/* Last on and first off, since they slow every syscall on the machine. */
	ESSENTIAL("kcost_sys_exit", "sys_exit"),
	ESSENTIAL("kcost_sys_enter", "sys_enter"),
};

_Static_assert(KCOST_COUNT(hooks) <= KCOST_LINKS_MAX, "raise KCOST_LINKS_MAX");
_Static_assert(KCOST_TALLY_FIELDS <= 32, "fields are bits of an unsigned int");

static void mark_absent(struct kcost_probes *probes, unsigned int fields, const char *why)
{
	for (int field = 0; field < KCOST_TALLY_FIELDS; field++)
		if (fields & 1U << field && !probes->why_absent[field])
			probes->why_absent[field] = why;
}

static void mark_out_of_reach(struct kcost_probes *probes)
{
	mark_absent(probes, FIELD(USER_RETURNS),
		    "no probe can see a return to user mode; load the kcost module");
#ifndef __x86_64__
	mark_absent(probes, FAULT_FIELDS,
		    "only x86 has page fault tracepoints; let perf_event count them");
	mark_absent(probes, FIELD(IRQS_USER),
		    "only on x86 can a probe tell what an interrupt hit; load the kcost module");
	mark_absent(probes,
		    KIND(TIMER) | KIND(RESCHEDULE) | KIND(CALL_FUNCTION) | KIND(WORK) | KIND(NMI) |
			    KIND(OTHER),
		    "only x86 traces interrupts by kind; ask for the breakdown by source");
#endif
}

static int attach_hook(struct kcost_probes *probes, const struct hook *hook)
{
	int link = bpf_raw_tracepoint_open(hook->tracepoint,
					   kcost_probes_program(probes, hook->program));

	if (link >= 0)
		probes->links[probes->link_count++] = link;
	else if (errno == ENOENT && hook->why)
		mark_absent(probes, hook->fields, hook->why);
	else
		return kcost_probes_fail("attach the probes", errno);
	return 0;
}

void kcost_probes_withhold_times(struct kcost_probes *probes, const char *why)
{
	mark_absent(probes, FIELD(CPU_NS) | FIELD(SYS_NS) | FIELD(IRQ_NS) | FIELD(SOFTIRQ_NS), why);
}

int kcost_probes_attach(struct kcost_probes *probes)
{
	mark_out_of_reach(probes);
	for (size_t i = 0; i < KCOST_COUNT(hooks); i++)
		KCOST_TRY(attach_hook(probes, &hooks[i]));
	return 0;
}

void kcost_probes_detach(struct kcost_probes *probes)
{
	while (probes->link_count)
		close(probes->links[--probes->link_count]);
}
