// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* Who is watched, and the records that their events are counted in. */

#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/rculist.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "hooks.h"
#include "watch.h"

struct kcost_watch {
	struct list_head link;
	/* The reference also keeps task->signal, which names the process across exec and exit. */
	struct task_struct *task;
	bool whole_process;
	bool counting;
	struct kcost_tally *records;
	struct rcu_head rcu;
};

/* The hooks walk the list with interrupts off. They are attached only while it has entries. */
static LIST_HEAD(watches);
static unsigned int watch_count;
static DEFINE_MUTEX(watches_lock);

static bool covers_current(const struct kcost_watch *watch)
{
	return watch->whole_process ? current->signal == watch->task->signal
				    : current == watch->task;
}

void kcost_count_at(size_t offset)
{
	struct kcost_watch *watch;

	rcu_read_lock_sched();
	list_for_each_entry_rcu(watch, &watches, link) {
		void *record;
		u64 *field;

		if (!covers_current(watch) || !READ_ONCE(watch->counting))
			continue;
		record = &watch->records[watch->whole_process ? smp_processor_id() : 0];
		field = record + offset;
		/* No hook can interrupt another that writes the same field. */
		WRITE_ONCE(*field, *field + 1);
	}
	rcu_read_unlock_sched();
}

void kcost_note_exec(void)
{
	struct kcost_watch *watch;

	rcu_read_lock_sched();
	list_for_each_entry_rcu(watch, &watches, link) {
		if (covers_current(watch))
			WRITE_ONCE(watch->counting, true);
	}
	rcu_read_unlock_sched();
}

static bool is_valid(const struct kcost_watch_request *request)
{
	if (request->reserved || (request->flags & ~KCOST_WATCH_AFTER_EXEC))
		return false;
	if (request->scope == KCOST_WATCH_THREAD)
		return request->pid == 0;
	return request->scope == KCOST_WATCH_PROCESS && request->pid >= 0;
}

static struct task_struct *get_subject(pid_t number)
{
	struct task_struct *task;

	if (!number)
		return get_task_struct(current);
	rcu_read_lock();
	task = get_pid_task(find_vpid(number), PIDTYPE_TGID);
	rcu_read_unlock();
	return task;
}

static int enlist(struct kcost_watch *watch)
{
	int error = 0;

	mutex_lock(&watches_lock);
	if (watch_count == KCOST_MAX_WATCHES)
		error = -EMFILE;
	else if (!watch_count)
		error = kcost_hooks_attach();
	if (!error) {
		list_add_rcu(&watch->link, &watches);
		watch_count++;
	}
	mutex_unlock(&watches_lock);
	return error;
}

static void free_watch(struct rcu_head *rcu)
{
	struct kcost_watch *watch = container_of(rcu, struct kcost_watch, rcu);

	if (watch->task)
		put_task_struct(watch->task);
	vfree(watch->records);
	kfree(watch);
}

struct kcost_watch *kcost_watch_start(struct kcost_watch_request *request)
{
	struct kcost_watch *watch;
	int error;

	if (!is_valid(request))
		return ERR_PTR(-EINVAL);
	watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	if (!watch)
		return ERR_PTR(-ENOMEM);

	watch->whole_process = request->scope == KCOST_WATCH_PROCESS;
	watch->counting = !(request->flags & KCOST_WATCH_AFTER_EXEC);
	request->slots = watch->whole_process ? nr_cpu_ids : 1;
	request->features = IS_ENABLED(CONFIG_USER_RETURN_NOTIFIER) ? KCOST_COUNTS_USER_RETURNS : 0;
	watch->task = get_subject(request->pid);
	watch->records = vmalloc_user(request->slots * sizeof(*watch->records));

	if (!watch->task)
		error = -ESRCH;
	else if (!watch->records)
		error = -ENOMEM;
	else
		error = enlist(watch);
	if (error) {
		free_watch(&watch->rcu);
		return ERR_PTR(error);
	}
	return watch;
}

void kcost_watch_stop(struct kcost_watch *watch)
{
	mutex_lock(&watches_lock);
	list_del_rcu(&watch->link);
	if (!--watch_count)
		kcost_hooks_detach();
	mutex_unlock(&watches_lock);
	/* Waiting for the grace period here would add tens of milliseconds to every run. */
	call_rcu(&watch->rcu, free_watch);
}

int kcost_watch_map(struct kcost_watch *watch, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff)
		return -EINVAL;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	return remap_vmalloc_range(vma, watch->records, 0);
}
