// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/profile.h"

#include <string.h>

#include "base/document.h"
#include "base/text.h"
#include "lib/raw.h"
#include "lib/scope.h"
#include "receipt/ledger.h"

enum {
	LISTED_AT_MOST = 6
};

/*
 * One for each version of the method, and never edited: a receipt's standing must outlive any
 * change to the shipped profile, which a test keeps equal to the last of these.
 */
static const char *const floors[] = {
	"{\"requires\": {\"governor\": \"performance\", \"turbo\": false, \"smt_siblings\": false,"
	" \"isolated\": true, \"nohz_full\": true, \"device_irqs\": false, \"mixed_cores\": false,"
	" \"aslr\": false, \"swap\": false, \"nmi_watchdog\": false, \"hypervisor\": false,"
	" \"load_percent\": 50, \"pressure_percent\": 5},"
	" \"sentinels\": {\"drift_percent\": 2, \"competing_percent\": 5}}",
};
_Static_assert(KCOST_COUNT(floors) == KCOST_METHOD, "a new method needs its floor");

enum state {
	HOLDS,
	UNKNOWN,
	FAILS
};

/* Judges one requirement, and says what it found. */
typedef enum state judge_function(const char *name, const json_t *wanted, const json_t *facts,
				  GString *found);

static bool is_unknown(const json_t *fact)
{
	return !fact || json_is_null(fact);
}

/* A number is a limit, and a list stands for whether it has any items. */
static bool meets(const json_t *fact, const json_t *wanted)
{
	if (json_is_integer(fact))
		return json_integer_value(fact) <= json_integer_value(wanted);
	if (json_is_array(fact))
		return (json_array_size(fact) > 0) == json_is_true(wanted);
	return json_equal(fact, wanted);
}

static void spell_list(GString *text, const json_t *list)
{
	size_t size = json_array_size(list);

	for (size_t i = 0; i < MIN(size, LISTED_AT_MOST); i++)
		g_string_append_printf(text, "%s%lld", i ? "," : "",
				       json_integer_value(json_array_get(list, i)));
	if (size > LISTED_AT_MOST)
		g_string_append_printf(text, " +%zu", size - LISTED_AT_MOST);
	if (!size)
		g_string_append(text, "none");
}

static enum state judge_value(const char *name, const json_t *wanted, const json_t *facts,
			      GString *found)
{
	const json_t *fact = json_object_get(facts, name);

	g_string_assign(found, fact ? "" : "not sampled");
	if (is_unknown(fact))
		return UNKNOWN;
	if (json_is_array(fact))
		spell_list(found, fact);
	else if (json_is_integer(fact))
		g_string_append_printf(found, "%lld", json_integer_value(fact));
	else
		g_string_append(found,
				json_string_value(fact) ?: (json_is_true(fact) ? "yes" : "no"));
	return meets(fact, wanted) ? HOLDS : FAILS;
}

/* The worst CPU speaks for all. */
static enum state judge_each_cpu(const char *name, const json_t *wanted, const json_t *facts,
				 GString *found)
{
	const json_t *cpus = value_at(facts, "cpus");
	const json_t *cpu, *worst = json_array_get(cpus, 0);
	enum state state = HOLDS;
	size_t i;

	json_array_foreach(cpus, i, cpu) {
		enum state own = judge_value(name, wanted, cpu, found);

		if (own > state) {
			state = own;
			worst = cpu;
		}
	}
	judge_value(name, wanted, worst, found);
	if (state != HOLDS && json_array_size(cpus) > 1)
		g_string_append_printf(found, "%son CPU %lld", found->len ? " " : "",
				       integer_at(worst, "cpu"));
	return state;
}

static enum state judge_core_types(const char *name, const json_t *wanted, const json_t *facts,
				   GString *found)
{
	const json_t *cpu, *cpus = value_at(facts, "cpus");
	const char *first = text_at(json_array_get(cpus, 0), "core_type");
	const char *other = NULL;
	size_t i;

	(void)name;
	json_array_foreach(cpus, i, cpu) {
		const char *type = text_at(cpu, "core_type");

		if (!first || !type)
			return UNKNOWN;
		if (strcmp(type, first) != 0)
			other = type;
	}
	if (other)
		g_string_printf(found, "%s, %s", first, other);
	else
		g_string_assign(found, "no");
	return (other != NULL) == json_is_true(wanted) ? HOLDS : FAILS;
}

static enum state judge_boot_options(const char *name, const json_t *wanted, const json_t *facts,
				     GString *found)
{
	const json_t *option;
	size_t i;

	if (!text_at(facts, name))
		return UNKNOWN;

	/* What follows "--" goes to init. */
	g_auto(GStrv) parts = g_strsplit(text_at(facts, name), " -- ", 2);
	g_auto(GStrv) given = g_strsplit(parts[0] ?: "", " ", -1);

	json_array_foreach(wanted, i, option)
		if (!g_strv_contains((const char *const *)given, json_string_value(option)))
			g_string_append_printf(found, "%s %s", found->len ? "" : "lacks",
					       json_string_value(option));
	return found->len ? FAILS : HOLDS;
}

static const struct {
	const char *name;
	judge_function *judge;
} requirements[] = {
	{ "governor", judge_each_cpu },
	{ "turbo", judge_value },
	{ "smt_siblings", judge_each_cpu },
	{ "isolated", judge_each_cpu },
	{ "nohz_full", judge_each_cpu },
	{ "device_irqs", judge_each_cpu },
	{ "mixed_cores", judge_core_types },
	{ "aslr", judge_value },
	{ "swap", judge_value },
	{ "nmi_watchdog", judge_value },
	{ "hypervisor", judge_value },
	{ "boot_options", judge_boot_options },
	{ "load_percent", judge_value },
	{ "pressure_percent", judge_value },
};

json_t *profile_judge(const json_t *file, const json_t *facts)
{
	static const char *const states[] = { "holds", "unknown", "fails" };
	json_t *findings = json_array();

	for (size_t i = 0; i < KCOST_COUNT(requirements); i++) {
		const char *name = requirements[i].name;
		const json_t *wanted = json_object_get(value_at(file, "requires"), name);
		g_autoptr(GString) found = g_string_new(NULL);

		if (!wanted)
			continue;

		enum state state = requirements[i].judge(name, wanted, facts, found);

		json_array_append_new(findings,
				      json_pack("{ss ss so}", "name", name, "state", states[state],
						"found", text_json(found->str)));
	}
	return findings;
}

static void add_name(GString *names, const char *name)
{
	g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
}

char *profile_unmet(const json_t *findings)
{
	GString *names = g_string_new(NULL);
	const json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding) {
		if (!text_is(finding, "state", "holds"))
			add_name(names, text_at(finding, "name"));
		if (text_is(finding, "state", "unknown"))
			g_string_append(names, " (unknown)");
	}
	return g_string_free(names, !names->len);
}

bool profile_is_sampled(const char *name)
{
	return !strcmp(name, "load_percent") || !strcmp(name, "pressure_percent");
}

json_t *profile_floor(json_int_t method)
{
	return json_loads(floors[CLAMP(method, 1, KCOST_METHOD) - 1], 0, NULL);
}

char *profile_laxities(const json_t *file, json_int_t method)
{
	json_auto_t *floor = profile_floor(method);
	GString *names = g_string_new(NULL);
	const json_t *least, *own;
	const char *name;

	json_object_foreach(value_at(floor, "requires"), name, least)
		if (!(own = json_object_get(value_at(file, "requires"), name)) ||
		    !meets(own, least))
			add_name(names, name);
	json_object_foreach(value_at(floor, "sentinels"), name, least)
		if ((own = json_object_get(value_at(file, "sentinels"), name)) &&
		    !meets(own, least))
			add_name(names, name);
	return g_string_free(names, !names->len);
}
