// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/files.h"
#include "lib/pmu.h"
#include "measure/cpus.h"
#include "measure/host.h"

/* Room for the lines of /proc/stat that tell of CPUs. */
#define READ_LIMIT (1 << 17)
#define CMDLINE_LIMIT (1 << 14)

char *host_read(const char *root, const char *path_format, ...)
{
	g_autofree char *text = g_malloc(READ_LIMIT);
	g_autofree char *path = TEXT_FORMATTED(path_format);

	return kcost_read_text(text, READ_LIMIT, "%s%s", root, path) ? g_strdup(text) : NULL;
}

/* These three take over the text, which may be NULL. */

static json_t *as_text(char *taken)
{
	g_autofree char *text = taken;

	return text && *text && strlen(text) < CMDLINE_LIMIT ? text_json(text) : json_null();
}

static json_t *as_switch(char *taken, bool inverted)
{
	g_autofree char *text = taken;
	guint64 value;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &value, NULL))
		return json_null();
	return json_boolean((value != 0) != inverted);
}

/* A mask that was never allocated prints as "(null)". */
static bool as_cpus(char *taken, cpu_set_t *cpus)
{
	g_autofree char *text = taken;

	CPU_ZERO(cpus);
	return text && (!*g_strstrip(text) || !strcmp(text, "(null)") || !cpus_parse(text, cpus));
}

static json_t *is_listed(const char *root, const char *list, int cpu)
{
	cpu_set_t cpus;

	if (!as_cpus(host_read(root, HOST_CPU_FOLDER "/%s", list), &cpus))
		return json_null();
	return json_boolean(CPU_ISSET(cpu, &cpus));
}

/* The kernel lists only those that are online. */
static json_t *siblings(const char *root, int cpu)
{
	cpu_set_t cpus;

	if (!as_cpus(host_read(root, HOST_CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu),
		     &cpus) ||
	    !CPU_ISSET(cpu, &cpus))
		return json_null();
	CPU_CLR(cpu, &cpus);
	return cpus_json(&cpus);
}

static GDir *open_folder(const char *root, const char *path)
{
	g_autofree char *whole = g_strconcat(root, path, NULL);

	return g_dir_open(whole, 0, NULL);
}

/* Each type of core has its own PMU, which lists its CPUs; a sole type on x86 has just "cpu". */
static json_t *core_type(const char *root, int cpu)
{
	g_autoptr(GDir) folder = open_folder(root, KCOST_PMU_FOLDER);
	const char *name;
	cpu_set_t cpus;

	while (folder && (name = g_dir_read_name(folder))) {
		if (as_cpus(host_read(root, KCOST_PMU_FOLDER "/%s/cpus", name), &cpus)
			    ? CPU_ISSET(cpu, &cpus)
			    : !strcmp(name, "cpu"))
			return text_json(name);
	}
	return json_null();
}

/* Before 6.12 the file's mode does not tell, so any interrupt may be one that cannot be moved. */
static bool may_be_managed(const char *root, const char *irq)
{
	g_autofree char *release = host_read(root, "/proc/sys/kernel/osrelease");
	g_autofree char *path = g_strdup_printf("%s/proc/irq/%s/smp_affinity_list", root, irq);
	struct stat status;

	return (release && strverscmp(release, "6.12") < 0) ||
	       (!stat(path, &status) && !(status.st_mode & S_IWUSR));
}

/*
 * A disk's or a card's queue for isolated CPUs alone. It cannot be moved, and fires only for I/O
 * that those CPUs started.
 */
static bool is_private_queue(const char *root, const char *irq, const cpu_set_t *allowed)
{
	cpu_set_t online, isolated;

	if (!as_cpus(host_read(root, HOST_CPU_FOLDER "/online"), &online) ||
	    !as_cpus(host_read(root, HOST_CPU_FOLDER "/isolated"), &isolated))
		return false;
	CPU_AND(&online, &online, allowed);
	CPU_AND(&isolated, &isolated, &online);
	return CPU_EQUAL(&isolated, &online) && may_be_managed(root, irq);
}

static int by_number(const void *first, const void *second)
{
	return strverscmp(*(char *const *)first, *(char *const *)second);
}

/*
 * Adds the interrupt to each CPU that it is routed to. x86 carries out a move at the next
 * interrupt, so a silent device's effective CPU counts only while its mask still allows it.
 */
static bool route_irq(const char *root, const char *irq, json_t *cpus)
{
	cpu_set_t allowed, effective;
	json_t *cpu;
	size_t i;

	if (!as_cpus(host_read(root, "/proc/irq/%s/smp_affinity_list", irq), &allowed))
		return false;
	if (!as_cpus(host_read(root, "/proc/irq/%s/effective_affinity_list", irq), &effective))
		effective = allowed;
	CPU_AND(&effective, &effective, &allowed);
	json_array_foreach(cpus, i, cpu)
		if (CPU_ISSET(integer_at(cpu, "cpu"), &effective) &&
		    !is_private_queue(root, irq, &allowed))
			json_array_append_new(value_at(cpu, "device_irqs"),
					      json_integer(g_ascii_strtoll(irq, NULL, 10)));
	return true;
}

static void route_irqs(const char *root, json_t *cpus)
{
	g_autoptr(GDir) folder = open_folder(root, "/proc/irq");
	g_autoptr(GPtrArray) irqs = g_ptr_array_new_with_free_func(g_free);
	const char *name;
	json_t *cpu;
	size_t i;

	while (folder && (name = g_dir_read_name(folder)))
		if (g_ascii_isdigit(*name))
			g_ptr_array_add(irqs, g_strdup(name));
	g_ptr_array_sort(irqs, by_number);

	/* A container hides them all, and no machine has none. */
	bool known = irqs->len > 0;

	for (i = 0; known && i < irqs->len; i++)
		known = route_irq(root, irqs->pdata[i], cpus);
	if (!known)
		json_array_foreach(cpus, i, cpu)
			json_object_set_new(cpu, "device_irqs", json_null());
}

static json_t *cpu_settings(const char *root, int cpu)
{
	char *governor = host_read(root, HOST_CPU_FOLDER "/cpu%d/cpufreq/scaling_governor", cpu);

	return json_pack("{si so so so so s[] so}", "cpu", cpu, "governor", as_text(governor),
			 "smt_siblings", siblings(root, cpu), "isolated",
			 is_listed(root, "isolated", cpu), "nohz_full",
			 is_listed(root, "nohz_full", cpu), "device_irqs", "core_type",
			 core_type(root, cpu));
}

/*
 * intel_pstate has its own switch, and the other drivers share "boost". A policy's own "boost" is
 * no evidence: under acpi-cpufreq it reads 0 while the CPU boosts.
 */
static json_t *turbo(const char *root, const char *driver)
{
	char *text;

	if ((text = host_read(root, HOST_CPU_FOLDER "/intel_pstate/no_turbo")))
		return as_switch(text, true);
	if ((text = host_read(root, HOST_CPU_FOLDER "/cpufreq/boost")))
		return as_switch(text, false);
	/* This driver leaves the switch out only where the CPU cannot boost. */
	return errno == ENOENT && !g_strcmp0(driver, "acpi-cpufreq") ? json_false() : json_null();
}

static json_t *swap(const char *root)
{
	g_autofree char *memory = host_read(root, "/proc/meminfo");
	const char *total = memory ? kcost_text_field(memory, "SwapTotal") : NULL;

	return total && g_ascii_isdigit(*total) ? json_boolean(*total != '0') : json_null();
}

/* A kernel that was built without the watchdog has its other settings, but not this one. */
static json_t *nmi_watchdog(const char *root)
{
	g_autofree char *release = host_read(root, "/proc/sys/kernel/osrelease");
	char *text = host_read(root, "/proc/sys/kernel/nmi_watchdog");

	return !text && errno == ENOENT && release ? json_false() : as_switch(text, false);
}

/* Only x86 has this line, and only x86 tells. */
static json_t *hypervisor(const char *root)
{
	char first_cpu[8192];

	kcost_read_text(first_cpu, sizeof(first_cpu), "%s/proc/cpuinfo", root);

	if (!kcost_text_field(first_cpu, "flags"))
		return json_null();
	return json_boolean(kcost_cpu_has_flag(first_cpu, "hypervisor"));
}

json_t *host_settings(const char *root, const cpu_set_t *cpus)
{
	json_t *each = json_array();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			json_array_append_new(each, cpu_settings(root, cpu));
	route_irqs(root, each);

	json_t *driver = as_text(host_read(root, HOST_CPU_FOLDER "/cpu%lld/cpufreq/scaling_driver",
					   integer_at(json_array_get(each, 0), "cpu")));

	return json_pack("{so so so so so so so so}", "cpus", each, "frequency_driver", driver,
			 "turbo", turbo(root, json_string_value(driver)), "aslr",
			 as_switch(host_read(root, "/proc/sys/kernel/randomize_va_space"), false),
			 "swap", swap(root), "nmi_watchdog", nmi_watchdog(root), "hypervisor",
			 hypervisor(root), "boot_options",
			 as_text(host_read(root, "/proc/cmdline")));
}
