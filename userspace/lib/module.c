// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/module.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/error.h"

struct kcost_module {
	int device;
	struct kcost_version version;
	uint32_t features;
	struct kcost_tally_view view;
};

static int explain_open_failure(void)
{
	if (errno == ENOENT && access("/sys/module/kcost", F_OK) == 0)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "kcost.ko is loaded, but " KCOST_DEVICE
				  " is missing; in a container, pass the device in");
	if (errno == ENOENT || errno == ENODEV)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "kcost.ko is not loaded; run `modprobe kcost` as root");
	if (errno == EACCES || errno == EPERM)
		return kcost_fail(KCOST_UNAVAILABLE,
				  KCOST_DEVICE " is denied; run as root, or with CAP_PERFMON and "
					       "read access to the device");
	return kcost_fail(KCOST_SYSTEM, "cannot open " KCOST_DEVICE ": %m");
}

static int check_version(struct kcost_module *module)
{
	struct kcost_version *version = &module->version;

	if (ioctl(module->device, KCOST_IOCTL_VERSION, version) < 0)
		return kcost_fail(KCOST_UNAVAILABLE,
				  KCOST_DEVICE " is not kcost.ko's device (%m); remove it and "
					       "load the module");
	version->release[sizeof(version->release) - 1] = '\0';
	if (version->abi != KCOST_MODULE_ABI)
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the loaded kcost.ko %s has interface %u, but this kcost needs "
				  "%u; run `rmmod kcost` and load version " KCOST_MODULE_VERSION,
				  version->release, version->abi, KCOST_MODULE_ABI);
	return 0;
}

int kcost_module_open(struct kcost_module **module)
{
	KCOST_AUTO_MODULE struct kcost_module *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return kcost_fail(KCOST_SYSTEM, "out of memory");
	opened->device = open(KCOST_DEVICE, O_RDONLY | O_CLOEXEC);
	if (opened->device < 0)
		return explain_open_failure();
	KCOST_TRY(check_version(opened));
	*module = KCOST_TAKE(opened);
	return 0;
}

void kcost_module_close(struct kcost_module *module)
{
	if (!module)
		return;
	if (module->view.records)
		munmap((void *)module->view.records,
		       module->view.count * sizeof(struct kcost_tally));
	kcost_close_fd(&module->device);
	free(module);
}

void kcost_module_cleanup(struct kcost_module **module)
{
	kcost_module_close(*module);
}

const char *kcost_module_version(const struct kcost_module *module)
{
	return module->version.release;
}

static int watch(struct kcost_module *module, struct kcost_watch_request request)
{
	void *records;

	if (ioctl(module->device, KCOST_IOCTL_WATCH, &request) < 0) {
		if (errno == EMFILE)
			return kcost_fail(KCOST_UNAVAILABLE,
					  "kcost.ko has its %d watches in use; close some windows",
					  KCOST_MAX_WATCHES);
		return kcost_fail(KCOST_SYSTEM, "kcost.ko cannot watch the subject: %m");
	}
	records = mmap(NULL, request.slots * sizeof(struct kcost_tally), PROT_READ, MAP_SHARED,
		       module->device, 0);
	if (records == MAP_FAILED)
		return kcost_fail(KCOST_SYSTEM, "cannot map the records of kcost.ko: %m");
	module->view.records = records;
	module->view.count = request.slots;
	module->features = request.features;
	return 0;
}

int kcost_module_watch_process(struct kcost_module *module, pid_t pid, bool from_exec)
{
	struct kcost_watch_request request = {
		.scope = KCOST_WATCH_PROCESS,
		.pid = pid,
		.flags = from_exec ? KCOST_WATCH_AFTER_EXEC : 0,
	};

	return watch(module, request);
}

int kcost_module_watch_thread(struct kcost_module *module)
{
	return watch(module, (struct kcost_watch_request){ .scope = KCOST_WATCH_THREAD });
}

const struct kcost_tally_view *kcost_module_view(const struct kcost_module *module)
{
	return &module->view;
}

const char *kcost_module_why_absent(const struct kcost_module *module, enum kcost_tally_field field)
{
	switch (field) {
	case KCOST_TALLY_SWITCHES_VOLUNTARY:
	case KCOST_TALLY_SWITCHES_INVOLUNTARY:
	case KCOST_TALLY_IRQS:
	case KCOST_TALLY_IRQS_USER:
	case KCOST_TALLY_FORKS:
		return NULL;
	case KCOST_TALLY_USER_RETURNS:
		if (module->features & KCOST_COUNTS_USER_RETURNS)
			return NULL;
		return "this kernel has no user-return notifier; it takes x86 with CONFIG_KVM";
	default:
		return field >= KCOST_TALLY_IRQS_BY_KIND ? NULL : "kcost.ko does not count this";
	}
}

int kcost_module_inject(struct kcost_module *module, const struct kcost_inject_request *request)
{
	const char *or_sender = request->kind == KCOST_INJECT_IPI ? " or its sender" : "";

	if (ioctl(module->device, KCOST_IOCTL_INJECT, request) == 0)
		return 0;
	switch (errno) {
	case EINVAL:
		return kcost_fail(KCOST_BAD_INPUT,
				  "kcost.ko refused %u Hz for %u ms; it injects 1 to %d Hz for 1 "
				  "to %d ms, and IPIs only from another CPU",
				  request->rate_hz, request->duration_ms, KCOST_INJECT_MAX_HZ,
				  KCOST_INJECT_MAX_MS);
	case ENXIO:
		return kcost_fail(KCOST_BAD_INPUT, "CPU %u%s is not online; choose another",
				  request->cpu, or_sender);
	case EOPNOTSUPP:
		return kcost_fail(KCOST_UNAVAILABLE,
				  "the kernel's timers are too coarse for %u Hz; boot with "
				  "high-resolution timers",
				  request->rate_hz);
	case EBUSY:
		return kcost_fail(KCOST_UNAVAILABLE,
				  "CPU %u%s is part of another injection; wait for that to end",
				  request->cpu, or_sender);
	default:
		return kcost_fail(KCOST_SYSTEM, "kcost.ko cannot inject interrupts: %m");
	}
}

int kcost_module_stop(struct kcost_module *module, struct kcost_inject_result *result)
{
	if (ioctl(module->device, KCOST_IOCTL_STOP, result) < 0)
		return kcost_fail(KCOST_SYSTEM, "kcost.ko has no injection to stop: %m");
	return 0;
}
