// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
/* /dev/kcost. All state hangs on the open file, so closing it undoes everything. */

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "inject.h"
#include "watch.h"

struct client {

	struct mutex lock;
	struct kcost_watch *watch;
	struct kcost_injection *injection;
};

union argument {
	struct kcost_version version;
	struct kcost_watch_request watch;
	struct kcost_inject_request inject;
	struct kcost_inject_result result;
};

static int tell_version(struct client *client, union argument *argument)
{
	argument->version = (struct kcost_version){ KCOST_MODULE_ABI, KCOST_MODULE_VERSION };
	return 0;
}

static int start_watch(struct client *client, union argument *argument)
{
	struct kcost_watch *watch;

	if (client->watch)
		return -EBUSY;
	watch = kcost_watch_start(&argument->watch);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	smp_store_release(&client->watch, watch); /* for kcost_mmap() */
	return 0;
}

static int start_injection(struct client *client, union argument *argument)
{
	struct kcost_injection *injection;

	if (client->injection)
		return -EBUSY;
	injection = kcost_injection_start(&argument->inject);
	if (IS_ERR(injection))
		return PTR_ERR(injection);
	client->injection = injection;
	return 0;
}

static int stop_injection(struct client *client, union argument *argument)
{
	if (!client->injection)
		return -ENOENT;
	argument->result = kcost_injection_stop(client->injection);
	client->injection = NULL;
	return 0;
}

typedef int (*handler_t)(struct client *client, union argument *argument);

static handler_t handler_of(unsigned int command)
{
	switch (command) {
	case KCOST_IOCTL_VERSION:
		return tell_version;
	case KCOST_IOCTL_WATCH:
		return start_watch;
	case KCOST_IOCTL_INJECT:
		return start_injection;
	case KCOST_IOCTL_STOP:
		return stop_injection;
	default:
		return NULL;
	}
}

static long kcost_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct client *client = file->private_data;
	void __user *user = (void __user *)address;
	handler_t handler = handler_of(command);
	union argument argument;
	size_t size = min_t(size_t, _IOC_SIZE(command), sizeof(argument));
	int error;

	if (!handler)
		return -ENOTTY;
	memset(&argument, 0, sizeof(argument));
	if ((command & IOC_IN) && copy_from_user(&argument, user, size))
		return -EFAULT;

	mutex_lock(&client->lock);
	error = handler(client, &argument);
	mutex_unlock(&client->lock);

	if (!error && (command & IOC_OUT) && copy_to_user(user, &argument, size))
		return -EFAULT;
	return error;
}

static int kcost_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct client *client = file->private_data;
	/*
	 * Starting a watch waits for CPU hotplug, which is not ours to order against mmap_lock.
	 * A watch, once published, stays until release, so no lock is needed.
	 */
	struct kcost_watch *watch = smp_load_acquire(&client->watch);

	return watch ? kcost_watch_map(watch, vma) : -ENOENT;
}

static int kcost_open(struct inode *inode, struct file *file)
{
	struct client *client;

	if (!perfmon_capable())
		return -EPERM;
	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;
	mutex_init(&client->lock);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int kcost_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	if (client->injection)
		kcost_injection_stop(client->injection);
	if (client->watch)
		kcost_watch_stop(client->watch);
	mutex_destroy(&client->lock);
	kfree(client);
	return 0;
}

static const struct file_operations kcost_operations = {
	.owner = THIS_MODULE,
	.open = kcost_open,
	.release = kcost_release,
	.unlocked_ioctl = kcost_ioctl,
	.mmap = kcost_mmap,
};

static struct miscdevice kcost_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kcost",
	.mode = 0600,
	.fops = &kcost_operations,
};

static int __init kcost_init(void)
{
	return misc_register(&kcost_device);
}

static void __exit kcost_exit(void)
{
	misc_deregister(&kcost_device);
	/* Another CPU may still be in a hook or an IPI handler, or have a watch to free. */
	tracepoint_synchronize_unregister();
	rcu_barrier();
}

module_init(kcost_init);
module_exit(kcost_exit);

MODULE_DESCRIPTION("Counts one process's interrupts and context switches; injects interrupts");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION(KCOST_MODULE_VERSION);
