// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* The places in the kernel where events are counted: tracepoints and the user-return notifier. */

#include <linux/binfmts.h>
#include <linux/cpuhotplug.h>
#include <linux/hardirq.h>
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <linux/user-return-notifier.h>

#include <asm/irq_regs.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

#include "hooks.h"
#include "watch.h"

struct hook {
	const char *name;
	void *probe;
	bool optional; /* the kernel has it only if it has that interrupt */
	enum kcost_irq_kind kind;
	struct tracepoint *attached;
};

static void count_irq(enum kcost_irq_kind kind, bool in_user)
{
	kcost_count(irqs[kind][in_user ? KCOST_IRQ_IN_USER : KCOST_IRQ_IN_KERNEL]);
}

static void on_device_irq(void *hook, int irq, struct irqaction *action)
{
	struct pt_regs *regs = get_irq_regs();

	/* A shared line runs all its handlers; the last one stands for the interrupt. */
	if (!action->next)
		count_irq(KCOST_IRQ_DEVICE, regs && user_mode(regs));
}

#ifdef CONFIG_X86
/* Most vectors publish no registers, but leave the task's stack unless they hit user mode. */
static bool on_task_stack(void)
{
	return object_is_on_stack((void *)current_stack_pointer);
}

static void on_vector(void *hook, int vector)
{
	count_irq(((struct hook *)hook)->kind, on_task_stack());
}

/* This vector never changes stack, so find the registers that its entry saved. */
static void on_reschedule(void *hook, int vector)
{
	struct pt_regs *regs = NULL;
	struct unwind_state state;

	if (!current->mm)
		return count_irq(KCOST_IRQ_RESCHEDULE, false);
	unwind_start(&state, current, NULL, NULL);
	for (; !regs && !unwind_done(&state); unwind_next_frame(&state))
		regs = unwind_get_entry_regs(&state, NULL);
	count_irq(KCOST_IRQ_RESCHEDULE, regs == task_pt_regs(current));
}

static DEFINE_PER_CPU(unsigned int, last_nmi);

/* The tracepoint fires once per handler, and an NMI runs them all. */
static void on_nmi_handler(void *hook, void *handler, s64 duration_ns, int handled)
{
	unsigned int nmi = raw_cpu_read(irq_stat.__nmi_count);

	if (raw_cpu_read(last_nmi) != nmi)
		count_irq(KCOST_IRQ_NMI, on_task_stack());
	raw_cpu_write(last_nmi, nmi);
}
#endif

static DEFINE_PER_CPU(unsigned long, voluntary_at_switch_in);

/* Asks the counter behind rusage: `state` calls a sleep cut short by a signal involuntary. */
static void on_switch(void *hook, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int state)
{
	if (prev->nvcsw != __this_cpu_read(voluntary_at_switch_in))
		kcost_count(switches_voluntary);
	else
		kcost_count(switches_involuntary);
	__this_cpu_write(voluntary_at_switch_in, next->nvcsw);
}

static void on_new_task(void *hook, struct task_struct *task, unsigned long clone_flags)
{
	if (!(clone_flags & CLONE_THREAD))
		kcost_count(forks);
}

static void on_exec(void *hook, struct task_struct *task, pid_t old_pid, struct linux_binprm *image)
{
	kcost_note_exec();
}

static struct hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_new_task },
	{ "irq_handler_entry", on_device_irq },
#ifdef CONFIG_X86
	{ "nmi_handler", on_nmi_handler },
	{ "local_timer_entry", on_vector, false, KCOST_IRQ_TIMER },
	{ "reschedule_entry", on_reschedule, true },
	{ "call_function_entry", on_vector, true, KCOST_IRQ_CALL_FUNCTION },
	{ "call_function_single_entry", on_vector, true, KCOST_IRQ_CALL_FUNCTION },
	{ "irq_work_entry", on_vector, true, KCOST_IRQ_WORK },
	{ "thermal_apic_entry", on_vector, true, KCOST_IRQ_OTHER },
	{ "threshold_apic_entry", on_vector, true, KCOST_IRQ_OTHER },
	{ "deferred_error_apic_entry", on_vector, true, KCOST_IRQ_OTHER },
	{ "spurious_apic_entry", on_vector, true, KCOST_IRQ_OTHER },
	{ "error_apic_entry", on_vector, true, KCOST_IRQ_OTHER },
	{ "x86_platform_ipi_entry", on_vector, true, KCOST_IRQ_OTHER },
#endif
};

#ifdef CONFIG_USER_RETURN_NOTIFIER
static DEFINE_PER_CPU(struct user_return_notifier, return_notifier);

static void on_user_return(struct user_return_notifier *notifier)
{
	kcost_count(user_returns);
}

/* Once per CPU is enough: each context switch hands the request on to the next task. */
static void notify_user_returns_here(bool wanted)
{
	struct user_return_notifier *notifier;
	unsigned long flags;

	/* KVM may take its own notifier off this CPU's list from an IPI. */
	local_irq_save(flags);
	notifier = this_cpu_ptr(&return_notifier);
	notifier->on_user_return = on_user_return;
	if (wanted)
		user_return_notifier_register(notifier);
	else
		user_return_notifier_unregister(notifier);
	local_irq_restore(flags);
}
#else
static void notify_user_returns_here(bool wanted)
{
}
#endif

static int cpu_joins(unsigned int cpu)
{
	notify_user_returns_here(true);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	notify_user_returns_here(false);
	return 0;
}

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* These tracepoints are not exported one by one, only through the kernel's list. */
static int attach(struct hook *hook)
{
	struct search search = { hook->name };
	int error;

	for_each_kernel_tracepoint(match_tracepoint, &search);
	if (!search.found)
		return hook->optional ? 0 : -EOPNOTSUPP;
	error = tracepoint_probe_register(search.found, hook->probe, hook);
	if (!error)
		hook->attached = search.found;
	return error;
}

static void detach_tracepoints(void)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		if (hook->attached)
			tracepoint_probe_unregister(hook->attached, hook->probe, hook);
		hook->attached = NULL;
	}
}

static int hotplug_state;

int kcost_hooks_attach(void)
{
	int error = 0;

	for (struct hook *hook = hooks; !error && hook < hooks + ARRAY_SIZE(hooks); hook++)
		error = attach(hook);
	if (error)
		goto detach;
	/*
	 * cpu_joins() runs in a kernel thread on each CPU. So every task that runs afterwards was
	 * switched in under on_switch(), which needs that.
	 */
	hotplug_state =
		cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "kcost:online", cpu_joins, cpu_leaves);
	if (hotplug_state >= 0)
		return 0;
	error = hotplug_state;
detach:
	detach_tracepoints();
	return error;
}

void kcost_hooks_detach(void)
{
	cpuhp_remove_state(hotplug_state);
	detach_tracepoints();
}
