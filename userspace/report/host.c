// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "report/host.h"

#include <string.h>

#include "base/document.h"
#include "lib/raw.h"
#include "lib/scope.h"
#include "receipt/ledger.h"
#include "receipt/profile.h"
#include "report/figure.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* How to reach what the shipped profile asks. CPUS, SIBLINGS and OTHERS stand for lists. */
static const struct remedy {
	const char *name, *if_failed, *if_unknown;
} remedies[] = {
	{ "governor", "sudo cpupower -c CPUS frequency-set -g performance",
	  "no cpufreq driver: let the OS control P-states in the firmware" },
	{ "turbo", "echo 0 | sudo tee " CPU_FOLDER "/cpufreq/boost",
	  "no switch for it: load a cpufreq driver (AMD: boot with amd_pstate=passive)" },
	{ "smt_siblings", "sudo chcpu -d SIBLINGS, or boot with nosmt" },
	{ "isolated", "boot with isolcpus=managed_irq,domain,CPUS" },
	{ "nohz_full", "boot with nohz_full=CPUS",
	  "boot a kernel that has CONFIG_NO_HZ_FULL with nohz_full=CPUS" },
	{ "device_irqs",
	  "stop irqbalance; boot with irqaffinity=OTHERS isolcpus=managed_irq,domain,CPUS" },
	{ "mixed_cores", "measure on CPUs of one type; lscpu -e tells them apart",
	  "no PMU names the type of core: use bare metal" },
	{ "aslr", "sudo sysctl kernel.randomize_va_space=0" },
	{ "swap", "sudo swapoff -a" },
	{ "nmi_watchdog", "sudo sysctl kernel.nmi_watchdog=0" },
	{ "hypervisor", "use bare metal", "only x86-64 tells whether it is a guest" },
	{ "boot_options", "add them to the kernel's command line" },
	{ "load_percent", "stop other work; top shows it" },
	{ "pressure_percent", "stop whatever waits for a CPU, memory or I/O",
	  "boot a kernel that has CONFIG_PSI with psi=1" },
};

static void add_number(GString *list, json_int_t number)
{
	g_string_append_printf(list, "%s%lld", list->len ? "," : "", number);
}

static GString *cpu_list(const json_t *facts)
{
	GString *list = g_string_new(NULL);
	const json_t *cpu;
	size_t i;

	json_array_foreach(value_at(facts, "cpus"), i, cpu)
		add_number(list, integer_at(cpu, "cpu"));
	return list;
}

static void fill_in_cpus(GString *text, const json_t *facts)
{
	g_autoptr(GString) cpus = cpu_list(facts), siblings = g_string_new(NULL);
	const json_t *cpu, *sibling;
	json_int_t other = 0;
	size_t i, j;

	json_array_foreach(value_at(facts, "cpus"), i, cpu) {
		other += other == integer_at(cpu, "cpu");
		json_array_foreach(value_at(cpu, "smt_siblings"), j, sibling)
			add_number(siblings, json_integer_value(sibling));
	}

	g_autofree char *others = g_strdup_printf("%lld", other);

	g_string_replace(text, "CPUS", cpus->str, 0);
	g_string_replace(text, "SIBLINGS", siblings->str, 0);
	g_string_replace(text, "OTHERS", others, 0);
}

static const char *remedy_for(const json_t *profile, const json_t *finding)
{
	json_auto_t *floor = profile_floor(KCOST_METHOD);
	const char *name = text_at(finding, "name");
	const json_t *usual = json_object_get(value_at(floor, "requires"), name);
	const json_t *wanted = json_object_get(value_at(profile, "file.requires"), name);
	const struct remedy *remedy = remedies;

	while (strcmp(remedy->name, name) != 0 && remedy + 1 < remedies + KCOST_COUNT(remedies))
		remedy++;
	if (text_is(finding, "state", "unknown"))
		return remedy->if_unknown
			       ?: "cannot be read: run outside a container, on online CPUs";
	if (usual && !json_is_integer(usual) && !json_equal(usual, wanted))
		return "set it as this profile asks, which is not as the shipped one does";
	if (!strcmp(name, "turbo") &&
	    g_str_has_prefix(text_at(profile, "start.frequency_driver") ?: "", "intel_"))
		return "echo 1 | sudo tee " CPU_FOLDER "/intel_pstate/no_turbo";
	return remedy->if_failed;
}

static void put_finding(struct table *table, const json_t *finding)
{
	enum tone tone = text_is(finding, "state", "holds")   ? TONE_GOOD
			 : text_is(finding, "state", "fails") ? TONE_BAD
							      : TONE_WARNING;
	const char *found = text_at(finding, "found");

	table_cellf(table, tone, "%s%s%s", text_at(finding, "state"), *found ? ": " : "", found);
}

static void put_profile(struct page *page, const json_t *profile)
{
	g_autoptr(GString) cpus = cpu_list(value_at(profile, "start"));

	page_fact(page, "Profile", TONE_PLAIN, "%s, on CPU %s", text_at(profile, "file.name"),
		  cpus->str);
	if (value_at(profile, "file.document"))
		page_fact(page, "Implements", TONE_PLAIN, "%s, SHA-256 %s",
			  text_at(profile, "file.document"),
			  text_at(profile, "document_sha256") ?: FIGURE_ABSENT);
}

void report_host_fitness(struct page *page, const json_t *profile)
{
	const json_t *finding, *file = value_at(profile, "file");
	json_auto_t *findings = profile_judge(file, value_at(profile, "start"));
	g_autofree char *lax = profile_laxities(file, KCOST_METHOD);
	size_t i, unmet = 0;

	put_profile(page, profile);

	struct table *table = page_table(page, "%s", "");

	table_column(table, COLUMN_KEY, "requirement");
	table_column(table, COLUMN_TEXT, "state");
	table_column(table, COLUMN_PROSE, "fix");
	json_array_foreach(findings, i, finding) {
		bool holds = text_is(finding, "state", "holds");
		g_autoptr(GString) fix = g_string_new(holds ? "" : remedy_for(profile, finding));

		fill_in_cpus(fix, value_at(profile, "start"));
		table_cell(table, TONE_PLAIN, text_at(finding, "name"));
		put_finding(table, finding);
		table_cell(table, TONE_PLAIN, fix->str);
		unmet += !holds;
	}
	if (unmet)
		page_paragraph(page, TONE_WARNING,
			       "Unmet: %zu of %zu. kcost measures here all the same, but a "
			       "campaign's receipt will be SMOKE.",
			       unmet, json_array_size(findings));
	else
		page_paragraph(page, TONE_GOOD, "The host meets the profile.");
	if (lax)
		page_paragraph(page, TONE_WARNING,
			       "This profile cannot admit a receipt. It is less strict than the "
			       "shipped one: %s.",
			       lax);
}

static void put_source(struct page *page, const char *label, const char *gives,
		       const json_t *column)
{
	const char *why = text_at(column, "why"), *remedy = text_at(column, "remedy");

	if (why)
		page_fact(page, label, TONE_WARNING, "no: %s%s%s", why, remedy ? "; " : "",
			  remedy ?: "");
	else
		page_fact(page, label, TONE_GOOD, "yes: %s", gives);
}

static void put_counters(struct page *page, const json_t *columns)
{
	static const char *const others[] = { "cycles",	    "branches", "cond_branches",
					      "l1d_access", "l1d_miss", "l1i_miss" };
	g_autoptr(GString) counted = g_string_new("instructions");
	const json_t *instructions = value_at(columns, "instructions");

	for (size_t i = 0; i < KCOST_COUNT(others); i++)
		if (!text_at(value_at(columns, others[i]), "why"))
			g_string_append_printf(counted, ", %s", others[i]);
	put_source(page, "PMU", counted->str, instructions);
	for (size_t i = 0; i < KCOST_COUNT(others) && !text_at(instructions, "why"); i++)
		if (text_at(value_at(columns, others[i]), "why"))
			put_source(page, others[i], "", value_at(columns, others[i]));
}

void report_host_abilities(struct page *page, const json_t *raw, const char *privileges)
{
	const json_t *host = value_at(raw, "host");

	page_fact(page, "Host", TONE_PLAIN, "%s, microcode %s, Linux %s",
		  text_at(host, "cpu_model") ?: text_at(host, "arch"),
		  text_at(host, "microcode") ?: FIGURE_ABSENT, text_at(host, "kernel"));
	page_fact(page, "Privileges", TONE_PLAIN, "%s; perf_event_paranoid is %s", privileges,
		  figure_count(number_at(host, "perf_event_paranoid")).text);
	put_counters(page, value_at(raw, "columns"));
	put_source(page, "Probes", "system time, syscalls, faults, switches and interrupts",
		   value_at(raw, "columns.sys_ns"));
	put_source(page, "Module", "a second count of interrupts and switches, and injection",
		   value_at(raw, "sources.module") ? NULL : value_at(raw, "columns.user_returns"));
}

static void put_boot(struct page *page, const json_t *host)
{
	g_autofree const char **flaws = sorted_keys(value_at(host, "mitigations"));
	g_autoptr(GString) states = g_string_new(NULL);

	for (size_t i = 0; i < json_object_size(value_at(host, "mitigations")); i++)
		g_string_append_printf(
			states, "%s%s: %s", i ? ". " : "", flaws[i],
			json_string_value(json_object_get(value_at(host, "mitigations"), flaws[i]))
				?: FIGURE_ABSENT);
	page_fact(page, "Microcode", TONE_PLAIN, "%s", text_at(host, "microcode") ?: FIGURE_ABSENT);
	page_fact(page, "Booted with", TONE_PLAIN, "%s", text_at(host, "cmdline") ?: FIGURE_ABSENT);
	if (states->len)
		page_fact(page, "Mitigations", TONE_PLAIN, "%s", states->str);
}

static void put_both_ends(struct page *page, const json_t *profile)
{
	const json_t *finding, *file = value_at(profile, "file"), *end = value_at(profile, "end");
	json_auto_t *at_start = profile_judge(file, value_at(profile, "start"));
	json_auto_t *at_end = end ? profile_judge(file, end) : NULL;
	struct table *table = page_table(page, "The profile's requirements");
	size_t i;

	table_column(table, COLUMN_KEY, "requirement");
	table_column(table, COLUMN_TEXT, "at the start");
	table_column(table, COLUMN_TEXT, "at the end");
	json_array_foreach(at_start, i, finding) {
		table_cell(table, TONE_PLAIN, text_at(finding, "name"));
		put_finding(table, finding);
		if (at_end)
			put_finding(table, json_array_get(at_end, i));
		else
			table_end_row(table);
	}
}

void report_host_evidence(struct page *page, const json_t *receipt)
{
	const json_t *profile = value_at(receipt, "raw.profile");
	const json_t *sentinels = value_at(receipt, "derived.sentinels");

	if (!profile)
		return;
	page_heading(page, "Host profile and sentinels");
	put_profile(page, profile);
	if (sentinels)
		page_fact(page, "Sentinels", TONE_PLAIN,
			  "%zu; drift %s, other work %s at most, throttling events %s",
			  json_array_size(value_at(receipt, "raw.sentinels")),
			  figure_percent(number_at(sentinels, "drift")).text,
			  figure_percent(number_at(sentinels, "competing")).text,
			  figure_count(number_at(sentinels, "throttles")).text);
	put_boot(page, value_at(receipt, "raw.host"));
	put_both_ends(page, profile);
}
