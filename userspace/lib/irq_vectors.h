/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_LIB_IRQ_VECTORS_H
#define KCOST_LIB_IRQ_VECTORS_H

/*
 * x86's interrupts that have the tracepoints NAME_entry and NAME_exit, the timer first. Each is the
 * probe that counts it, its name, and the fields that probes_attach.c marks absent without it. A
 * kernel that lacks any but the timer's was built without that interrupt too.
 */
/* clang-format off */
#define KCOST_X86_VECTORS(each) \
	each("kcost_timer", "local_timer", KIND(TIMER) | IRQ_TOTALS), \
	each("kcost_resched", "reschedule", KIND(RESCHEDULE)), \
	each("kcost_call", "call_function", KIND(CALL_FUNCTION)), \
	each("kcost_call", "call_function_single", KIND(CALL_FUNCTION)), \
	each("kcost_irq_work", "irq_work", KIND(WORK)), \
	each("kcost_other_irq", "spurious_apic", KIND(OTHER)), \
	each("kcost_other_irq", "error_apic", 0), \
	each("kcost_other_irq", "x86_platform_ipi", 0), \
	each("kcost_other_irq", "thermal_apic", 0), \
	each("kcost_other_irq", "threshold_apic", 0), \
	each("kcost_other_irq", "deferred_error_apic", 0)
/* clang-format on */

#endif
