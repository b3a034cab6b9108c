/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_MEASURE_HOST_H
#define KCOST_MEASURE_HOST_H

#include <jansson.h>
#include <sched.h>
#include <stdbool.h>

/* The root of the running machine. Only `kcost host`, which writes no receipt, passes another. */
#define HOST_LIVE ""
#define HOST_CPU_FOLDER "/sys/devices/system/cpu"

/* Its path. Free it with g_free(). */
char *host_shipped_profile(void);

/* Reads a profile as {file, sha256, document_sha256?}. */
int host_profile_load(const char *path, json_t **profile);

/* Where the document that the profile at this path names is, or NULL. Free it with g_free(). */
char *host_document_path(const char *path, const json_t *profile);

/* The settings that a profile can ask for, from ROOT/sys and ROOT/proc. Unknown ones are null. */
json_t *host_settings(const char *root, const cpu_set_t *cpus);

/*
 * The settings, and the load and pressure if the profile limits them. Sampling those takes a
 * while, so unless `thorough` a host that fails anyway is spared it.
 */
json_t *host_facts(const char *root, const cpu_set_t *cpus, const json_t *profile, bool thorough);

struct cpu_times {
	json_int_t busy_ns, idle_ns;
};

/* From the text of /proc/stat; a CPU of -1 gives the sum of all. */
bool host_cpu_times(const char *stat, int cpu, struct cpu_times *times);

/* The file's text without its last newline, or NULL. Free it with g_free(). */
char *host_read(const char *root, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
