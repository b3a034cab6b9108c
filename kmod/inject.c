// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Interrupts at a chosen rate. One pinned timer paces both kinds. */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "inject.h"

/* Without HARD, PREEMPT_RT would run the timer in a thread, and so switch the subject out. */
#define TIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD

struct kcost_injection {
	struct kcost_inject_request request;
	unsigned int timer_cpu;
	struct hrtimer timer;
	ktime_t period, started, deadline, ended;
	enum kcost_inject_end end; /* 0 until it is known */
	u64 sent, missed;	   /* written on timer_cpu */
	call_single_data_t ipi;
	u64 delivered; /* written on the target CPU */
};

/* One injection per CPU makes the cap on the rate hold however many files are open. */
static struct cpumask claimed_cpus;

static void deliver(void *data)
{
	struct kcost_injection *injection = data;

	/* Pairs with wait_for_last_ipi(), after which the injection is freed. */
	smp_store_release(&injection->delivered, injection->delivered + 1);
}

static bool is_due_in_time(const struct kcost_injection *injection)
{
	return hrtimer_get_expires(&injection->timer) <= injection->deadline;
}

static enum hrtimer_restart finish(struct kcost_injection *injection, enum kcost_inject_end end)
{
	injection->ended = min(ktime_get(), injection->deadline);
	injection->end = end;
	if (end == KCOST_INJECT_STOPPED && injection->ended == injection->deadline)
		injection->end = KCOST_INJECT_EXPIRED;
	return HRTIMER_NORESTART;
}

static int interrupt_target(struct kcost_injection *injection)
{
	if (injection->request.kind == KCOST_INJECT_IPI)
		return smp_call_function_single_async(injection->request.cpu, &injection->ipi);
	deliver(injection);
	return 0;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct kcost_injection *injection = container_of(timer, struct kcost_injection, timer);
	ktime_t now = min(ktime_get(), injection->deadline);
	int error;

	/* The timers of a CPU that goes offline move to another, pinned or not. */
	if (smp_processor_id() != injection->timer_cpu)
		return finish(injection, KCOST_INJECT_CPU_LOST);

	error = interrupt_target(injection);
	if (!error)
		injection->sent++;
	else if (error == -EBUSY)
		injection->missed++;
	else
		return finish(injection, KCOST_INJECT_CPU_LOST);

	injection->missed += hrtimer_forward(timer, now, injection->period) - 1;
	return is_due_in_time(injection) ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void start_timer_here(void *data)
{
	struct kcost_injection *injection = data;

	injection->started = ktime_get();
	injection->deadline = ktime_add_ms(injection->started, injection->request.duration_ms);
	hrtimer_set_expires(&injection->timer, injection->started + injection->period);
	if (is_due_in_time(injection))
		hrtimer_start_expires(&injection->timer, TIMER_MODE);
}

static int check_request(const struct kcost_inject_request *request)
{
	bool timer = request->kind == KCOST_INJECT_TIMER && !request->sender_cpu;
	bool ipi = request->kind == KCOST_INJECT_IPI && request->sender_cpu != request->cpu;

	if (!(timer || ipi) || request->reserved)
		return -EINVAL;
	if (!request->rate_hz || request->rate_hz > KCOST_INJECT_MAX_HZ)
		return -EINVAL;
	if (!request->duration_ms || request->duration_ms > KCOST_INJECT_MAX_MS)
		return -EINVAL;
	/* hrtimer_forward() would stretch a shorter period without a word. */
	if (NSEC_PER_SEC / request->rate_hz < hrtimer_resolution)
		return -EOPNOTSUPP;
	if (request->cpu >= nr_cpu_ids || request->sender_cpu >= nr_cpu_ids)
		return -ENXIO;
	return cpu_online(request->cpu) ? 0 : -ENXIO;
}

static int claim_cpus(const struct kcost_injection *injection)
{
	if (cpumask_test_and_set_cpu(injection->request.cpu, &claimed_cpus))
		return -EBUSY;
	if (injection->timer_cpu != injection->request.cpu &&
	    cpumask_test_and_set_cpu(injection->timer_cpu, &claimed_cpus)) {
		cpumask_clear_cpu(injection->request.cpu, &claimed_cpus);
		return -EBUSY;
	}
	return 0;
}

static void release_cpus(const struct kcost_injection *injection)
{
	if (injection->timer_cpu != injection->request.cpu)
		cpumask_clear_cpu(injection->timer_cpu, &claimed_cpus);
	cpumask_clear_cpu(injection->request.cpu, &claimed_cpus);
}

struct kcost_injection *kcost_injection_start(const struct kcost_inject_request *request)
{
	struct kcost_injection *injection;
	int error = check_request(request);

	if (error)
		return ERR_PTR(error);
	injection = kzalloc(sizeof(*injection), GFP_KERNEL_ACCOUNT);
	if (!injection)
		return ERR_PTR(-ENOMEM);

	injection->request = *request;
	injection->timer_cpu =
		request->kind == KCOST_INJECT_IPI ? request->sender_cpu : request->cpu;
	injection->period = NSEC_PER_SEC / request->rate_hz;
	hrtimer_setup(&injection->timer, on_timer, CLOCK_MONOTONIC, TIMER_MODE);
	INIT_CSD(&injection->ipi, deliver, injection);

	error = claim_cpus(injection);
	if (error)
		goto free;
	error = smp_call_function_single(injection->timer_cpu, start_timer_here, injection, true);
	if (error)
		goto release;
	return injection;

release:
	release_cpus(injection);
free:
	kfree(injection);
	return ERR_PTR(error);
}

/*
 * A synchronous call to the target would not do as a barrier: the kernel runs those ahead of the
 * asynchronous calls queued before them. A CPU that goes offline empties its queue first.
 */
static void wait_for_last_ipi(const struct kcost_injection *injection)
{
	while (smp_load_acquire(&injection->delivered) != injection->sent)
		usleep_range(10, 100);
}

struct kcost_inject_result kcost_injection_stop(struct kcost_injection *injection)
{
	struct kcost_inject_result result = {};

	hrtimer_cancel(&injection->timer);
	if (!injection->end)
		finish(injection, KCOST_INJECT_STOPPED);
	wait_for_last_ipi(injection);

	result.delivered = injection->delivered;
	result.missed = injection->missed;
	result.elapsed_ns = ktime_sub(injection->ended, injection->started);
	result.end = injection->end;
	release_cpus(injection);
	kfree(injection);
	return result;
}
