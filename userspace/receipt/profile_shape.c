// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include <sched.h>

#include "receipt/profile.h"
#include "receipt/shorthand.h"

#define UNKNOWN_OK .nullable = true
#define CPU_NUMBER SHAPE_INTEGER, .max = (CPU_SETSIZE - 1)
#define EACH_CPU(...) \
	SHAPE_ARRAY, EACH(KEYS({ "cpu", CPU_NUMBER }, __VA_ARGS__)), .min = 1, .max = CPU_SETSIZE

/* clang-format off */
static const struct shape requirement_keys[] = {
	{ "governor", SHAPE_TEXT, MAYBE, CHOICES("performance", "powersave", "userspace",
		"ondemand", "conservative", "schedutil") },
	{ "turbo", SHAPE_BOOLEAN, MAYBE },
	{ "smt_siblings", SHAPE_BOOLEAN, MAYBE },
	{ "isolated", SHAPE_BOOLEAN, MAYBE },
	{ "nohz_full", SHAPE_BOOLEAN, MAYBE },
	{ "device_irqs", SHAPE_BOOLEAN, MAYBE },
	{ "mixed_cores", SHAPE_BOOLEAN, MAYBE },
	{ "aslr", SHAPE_BOOLEAN, MAYBE },
	{ "swap", SHAPE_BOOLEAN, MAYBE },
	{ "nmi_watchdog", SHAPE_BOOLEAN, MAYBE },
	{ "hypervisor", SHAPE_BOOLEAN, MAYBE },
	{ "boot_options", SHAPE_ARRAY, EACH(SHAPE_TEXT, .min = 1, .max = 256), MAYBE, .max = 64 },
	{ "load_percent", SHAPE_INTEGER, MAYBE },
	{ "pressure_percent", SHAPE_INTEGER, MAYBE, .max = 100 },
	{ 0 }
};

static const struct shape sentinel_limits[] = {
	{ "drift_percent", SHAPE_INTEGER, MAYBE, .min = 1 },
	{ "competing_percent", SHAPE_INTEGER, MAYBE },
	{ 0 }
};

static const struct shape file_keys[] = {
	{ "format", SHAPE_INTEGER, .min = 1, .max = 1 },
	{ "name", SHAPE_TEXT, .min = 1, .max = 200 },
	{ "document", SHAPE_TEXT, MAYBE, .min = 1 },
	{ "requires", SHAPE_OBJECT, requirement_keys },
	{ "sentinels", SHAPE_OBJECT, sentinel_limits, MAYBE },
	{ 0 }
};

static const struct shape fact_keys[] = {
	{ "at_ns", SHAPE_INTEGER },
	{ "cpus", EACH_CPU(
		{ "governor", SHAPE_TEXT, UNKNOWN_OK },
		{ "smt_siblings", SHAPE_ARRAY, EACH(CPU_NUMBER), UNKNOWN_OK },
		{ "isolated", SHAPE_BOOLEAN, UNKNOWN_OK },
		{ "nohz_full", SHAPE_BOOLEAN, UNKNOWN_OK },
		{ "device_irqs", SHAPE_ARRAY, EACH(SHAPE_INTEGER), UNKNOWN_OK },
		{ "core_type", SHAPE_TEXT, UNKNOWN_OK }) },
	{ "frequency_driver", SHAPE_TEXT, MAYBE_NULL },
	{ "turbo", SHAPE_BOOLEAN, UNKNOWN_OK },
	{ "aslr", SHAPE_BOOLEAN, UNKNOWN_OK },
	{ "swap", SHAPE_BOOLEAN, UNKNOWN_OK },
	{ "nmi_watchdog", SHAPE_BOOLEAN, UNKNOWN_OK },
	{ "hypervisor", SHAPE_BOOLEAN, UNKNOWN_OK },
	{ "boot_options", SHAPE_TEXT, UNKNOWN_OK, .max = 1 << 16 },
	{ "load_percent", SHAPE_INTEGER, MAYBE_NULL },
	{ "pressure_percent", SHAPE_INTEGER, MAYBE_NULL },
	{ "samples", SHAPE_INTEGER, MAYBE },
	{ 0 }
};

const struct shape profile_file_shape = { NULL, SHAPE_OBJECT, file_keys };

const struct shape profile_shape = { NULL, KEYS(
	{ "file", SHAPE_OBJECT, file_keys },
	{ "sha256", SHAPE_TEXT },
	{ "document_sha256", SHAPE_TEXT, MAYBE },
	{ "start", SHAPE_OBJECT, fact_keys, .open = true },
	{ "end", SHAPE_OBJECT, fact_keys, .open = true, MAYBE }) };

const struct shape sentinels_shape = { NULL, SHAPE_ARRAY, EACH(KEYS(
	{ "at_ns", SHAPE_INTEGER },
	{ "own_ns", SHAPE_INTEGER },
	{ "cpus", EACH_CPU(
		{ "loop_ns", SHAPE_INTEGER, .min = 1, UNKNOWN_OK },
		{ "idle_ns", SHAPE_INTEGER, UNKNOWN_OK },
		{ "throttles", SHAPE_INTEGER, UNKNOWN_OK }) })) };
/* clang-format on */
