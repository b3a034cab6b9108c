// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "lib/machine.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "lib/files.h"
#include "lib/scope.h"

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

static json_t *or_null(json_t *value)
{
	return value ? value : json_null();
}

static json_t *file_text(const char *path)
{
	char text[4096];

	return or_null(kcost_read_text(text, sizeof(text), "%s", path) ? json_string(text) : NULL);
}

static json_t *file_number(const char *path)
{
	long number;

	return kcost_read_number(path, &number) ? json_integer(number) : json_null();
}

static json_t *field_text(const char *cpuinfo, const char *key)
{
	const char *value = kcost_text_field(cpuinfo, key);

	return or_null(value ? json_stringn(value, strcspn(value, "\n")) : NULL);
}

static json_t *field_number(const char *cpuinfo, const char *key)
{
	const char *value = kcost_text_field(cpuinfo, key);

	return value && *value >= '0' && *value <= '9' ? json_integer(strtol(value, NULL, 0))
						       : json_null();
}

#ifdef __x86_64__
bool kcost_machine_is_guest(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return ecx >> 31;
}

static json_t *hypervisor(void)
{
	unsigned int highest_leaf, signature[4] = { 0 };
	json_t *name;

	if (!kcost_machine_is_guest())
		return json_false();
	__cpuid(0x40000000, highest_leaf, signature[0], signature[1], signature[2]);
	name = signature[0] ? json_string((const char *)signature) : NULL;
	return name ? name : json_string("unknown");
}

static void describe_cpu(const char *cpuinfo, json_t *host)
{
	/* The kernel clears the flag when it does not use FRED. */
	const char *interrupt_return = kcost_cpu_has_flag(cpuinfo, "fred") ? "fred" : "iret";

	json_object_update_new(host, json_pack("{so so so so so so so ss?}", "cpu_model",
					       field_text(cpuinfo, "model name"), "cpu_vendor",
					       field_text(cpuinfo, "vendor_id"), "family",
					       field_number(cpuinfo, "cpu family"), "model",
					       field_number(cpuinfo, "model"), "stepping",
					       field_number(cpuinfo, "stepping"), "microcode",
					       field_text(cpuinfo, "microcode"), "hypervisor",
					       hypervisor(), "interrupt_return",
					       *cpuinfo ? interrupt_return : NULL));
}

json_t *kcost_machine_glance(void)
{
	return json_pack("{so}", "hypervisor", hypervisor());
}
#else
bool kcost_machine_is_guest(void)
{
	return false;
}

/* Arm does not tell user mode of a hypervisor, but a made-up board gives one away. */
static json_t *hypervisor(void)
{
	char board[64];

	kcost_read_text(board, sizeof(board), "/sys/firmware/devicetree/base/compatible");
	return strcmp(board, "linux,dummy-virt") ? json_null() : json_string(board);
}

/* Arm names no model. */
static void describe_cpu(const char *cpuinfo, json_t *host)
{
	json_object_update_new(
		host,
		json_pack("{so so so so so sn so ss}", "cpu_model",
			  file_text("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"),
			  "cpu_vendor", field_text(cpuinfo, "CPU implementer"), "family",
			  field_number(cpuinfo, "CPU architecture"), "model",
			  field_number(cpuinfo, "CPU part"), "stepping",
			  field_number(cpuinfo, "CPU revision"), "microcode", "hypervisor",
			  hypervisor(), "interrupt_return", "eret"));
}

json_t *kcost_machine_glance(void)
{
	char first_cpu[4096];

	kcost_read_text(first_cpu, sizeof(first_cpu), "/proc/cpuinfo");
	return json_pack("{so}", "cpu_vendor", field_text(first_cpu, "CPU implementer"));
}
#endif

static json_t *mitigations(void)
{
	DIR *folder = opendir(VULNERABILITIES);
	struct dirent *entry;
	json_t *states;
	char state[512];

	if (!folder)
		return json_null();
	states = json_object();
	while ((entry = readdir(folder)))
		if (entry->d_type != DT_DIR &&
		    kcost_read_text(state, sizeof(state), VULNERABILITIES "/%s", entry->d_name) &&
		    strcmp(state, "Not affected") != 0)
			json_object_set_new(states, entry->d_name, json_string(state));
	closedir(folder);
	return states;
}

/* The level that applies to this process and its children, whatever the system's is. */
static json_t *address_randomisation(void)
{
	int persona = personality(0xffffffff);

	if (persona != -1 && persona & ADDR_NO_RANDOMIZE)
		return json_integer(0);
	return file_number("/proc/sys/kernel/randomize_va_space");
}

static json_t *freeze_on_smi(void)
{
	long frozen;

	if (kcost_read_number("/sys/bus/event_source/devices/cpu/freeze_on_smi", &frozen))
		return json_integer(frozen);
	return file_number("/sys/bus/event_source/devices/cpu_core/freeze_on_smi");
}

json_t *kcost_machine_describe(void)
{
	char first_cpu[4096];
	struct utsname system;
	json_t *host;

	uname(&system);
	kcost_read_text(first_cpu, sizeof(first_cpu), "/proc/cpuinfo");
	host = json_pack("{ss ss}", "kernel", system.release, "arch", system.machine);
	describe_cpu(first_cpu, host);
	json_object_update_new(host,
			       json_pack("{si so so so so so so}", "cpus",
					 (int)sysconf(_SC_NPROCESSORS_ONLN), "boot_id",
					 file_text("/proc/sys/kernel/random/boot_id"), "cmdline",
					 file_text("/proc/cmdline"), "mitigations", mitigations(),
					 "aslr", address_randomisation(), "freeze_on_smi",
					 freeze_on_smi(), "perf_event_paranoid",
					 file_number("/proc/sys/kernel/perf_event_paranoid")));
	return host;
}
