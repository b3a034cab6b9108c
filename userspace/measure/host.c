// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "measure/host.h"

#include <string.h>

#include "base/document.h"
#include "base/files.h"
#include "base/places.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/raw.h"
#include "lib/scope.h"
#include "receipt/ledger.h"
#include "receipt/profile.h"

#define PROFILE_FILE_MAX (1 << 20)
#define SAMPLE_US 250000
/* Writeback after a build, or the last row's exit, may spoil the first ones. */
#define SAMPLES_AT_MOST 4

char *host_shipped_profile(void)
{
	return shipped_path("vectors/battery-host.json");
}

char *host_document_path(const char *path, const json_t *profile)
{
	g_autofree char *folder = g_path_get_dirname(path);
	const char *document = text_at(profile, "file.document");

	return document ? path_from(folder, document) : NULL;
}

static int hash_document(const char *path, json_t *profile)
{
	g_autofree char *document = host_document_path(path, profile), *sha256 = NULL;

	if (!document)
		return 0;
	if (file_sha256(document, &sha256) < 0)
		return kcost_fail(KCOST_BAD_INPUT,
				  "%s: document: %s; the path is relative to the profile", path,
				  kcost_error());
	return json_object_set_new(profile, "document_sha256", json_string(sha256));
}

int host_profile_load(const char *path, json_t **profile)
{
	g_autofree char *sha256 = NULL;
	json_auto_t *file = NULL, *loaded = NULL;

	KCOST_TRY(document_load(path, PROFILE_FILE_MAX, &file));
	KCOST_TRY(shape_check(file, &profile_file_shape, path));
	KCOST_TRY(file_sha256(path, &sha256));
	loaded = json_pack("{sO ss}", "file", file, "sha256", sha256);
	KCOST_TRY(hash_document(path, loaded));
	*profile = KCOST_TAKE(loaded);
	return 0;
}

bool host_cpu_times(const char *stat, int cpu, struct cpu_times *times)
{
	enum {
		IDLE = 3,
		IOWAIT = 4,
		FIELDS = 8
	};
	g_autofree char *label = cpu < 0 ? g_strdup("cpu ") : g_strdup_printf("\ncpu%d ", cpu);
	const char *field = stat ? strstr(stat, label) : NULL;
	json_int_t tick_ns = KCOST_NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	if (!field)
		return false;
	field += strlen(label);
	*times = (struct cpu_times){ 0 };
	for (int i = 0; i < FIELDS; i++) {
		char *end;
		guint64 ticks = g_ascii_strtoull(field, &end, 10);

		if (end == field)
			return false;
		/* Sums wrap, so that years of uptime on many CPUs still give true differences. */
		json_int_t *sum = i == IDLE || i == IOWAIT ? &times->idle_ns : &times->busy_ns;

		*sum = (json_int_t)(*sum + ticks * tick_ns);
		field = end;
	}
	return true;
}

static const char *const resources[] = { "cpu", "memory", "io" };

/* Running totals. The kernel's averages are of no use: they remember the campaign's own work. */
struct activity {
	json_int_t at_ns;
	bool has_times, has_stalls;
	struct cpu_times times;
	guint64 stalled_us[KCOST_COUNT(resources)];
};

static struct activity read_activity(const char *root)
{
	g_autofree char *stat = host_read(root, "/proc/stat");
	struct activity now = { .at_ns = kcost_raw_now_ns(), .has_stalls = true };

	now.has_times = host_cpu_times(stat, -1, &now.times);
	for (size_t i = 0; i < KCOST_COUNT(resources); i++) {
		g_autofree char *text = host_read(root, "/proc/pressure/%s", resources[i]);
		const char *some = text ? strstr(text, "total=") : NULL;

		if (some)
			now.stalled_us[i] = g_ascii_strtoull(some + strlen("total="), NULL, 10);
		else
			now.has_stalls = false;
	}
	return now;
}

static json_t *percent(bool known, double part, double whole)
{
	return known ? json_integer((json_int_t)CLAMP(100 * part / whole + 0.5, 0, 1e9))
		     : json_null();
}

/* What the machine does while kcost sleeps. */
static void sample_activity(const char *root, json_t *facts)
{
	struct activity before = read_activity(root);

	g_usleep(SAMPLE_US);

	struct activity after = read_activity(root);
	double length_ns = after.at_ns - before.at_ns;
	json_int_t busy_ns = (json_int_t)((guint64)after.times.busy_ns - before.times.busy_ns);
	guint64 stalled_us = 0;

	for (size_t i = 0; i < KCOST_COUNT(resources); i++)
		stalled_us = MAX(stalled_us, after.stalled_us[i] - before.stalled_us[i]);
	json_object_set_new(facts, "load_percent",
			    percent(before.has_times && after.has_times, busy_ns, length_ns));
	json_object_set_new(
		facts, "pressure_percent",
		percent(before.has_stalls && after.has_stalls, 1e3 * stalled_us, length_ns));
	json_object_set_new(facts, "samples", json_integer(integer_at(facts, "samples") + 1));
}

/* Among the requirements that are sampled, or else among the others. */
static bool any_is(const char *state, bool sampled, const json_t *profile, const json_t *facts)
{
	json_auto_t *findings = profile_judge(value_at(profile, "file"), facts);
	const json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding)
		if (profile_is_sampled(text_at(finding, "name")) == sampled &&
		    text_is(finding, "state", state))
			return true;
	return false;
}

json_t *host_facts(const char *root, const cpu_set_t *cpus, const json_t *profile, bool thorough)
{
	json_t *facts = host_settings(root, cpus);
	bool unfit =
		any_is("fails", false, profile, facts) || any_is("unknown", false, profile, facts);

	if (any_is("unknown", true, profile, facts) && (thorough || !unfit))
		sample_activity(root, facts);
	while (!unfit && any_is("fails", true, profile, facts) &&
	       integer_at(facts, "samples") < SAMPLES_AT_MOST)
		sample_activity(root, facts);
	json_object_set_new(facts, "at_ns", json_integer(kcost_raw_now_ns()));
	return facts;
}
