// SPDX-License-Identifier: MIT OR GPL-2.0-or-later
#include "receipt/control.h"
#include "receipt/shorthand.h"

const char *const control_counters[] = {
	"instructions", "branches", "cond_branches", "far_branches", "hw_interrupts", NULL,
};

static const struct shape count = { .type = SHAPE_INTEGER };

static const struct shape counter_keys[] = {
	{ "expected", SHAPE_INTEGER, .optional = true },
	{ "event", SHAPE_TEXT, .optional = true },
	{ "why", SHAPE_TEXT, .optional = true },
	{ "remedy", SHAPE_TEXT, .optional = true },
	{ 0 },
};
static const struct shape counter = { .type = SHAPE_OBJECT, .inner = counter_keys };

static const struct shape self_test_keys[] = {
	{ "expected", SHAPE_INTEGER, .min = 1 },
	{ "counts", SHAPE_ARRAY, &count, .min = 5, .max = 5 },
	{ 0 },
};

#define READING(name)                                                   \
	{                                                               \
		name, SHAPE_INTEGER, .optional = true, .nullable = true \
	}

static const struct shape run_keys[] = {
	{ "kind", SHAPE_TEXT, .optional = true, CHOICES("none", "timer", "ipi", "cpu-clock") },
	{ "rate_hz", SHAPE_INTEGER, .optional = true },
	{ "irqs", SHAPE_INTEGER },
	{ "counts", SHAPE_MAP, &count },
	{ "dropped", SHAPE_TEXT, .optional = true },
	READING("injected"),
	READING("wall_ns"),
	READING("faults"),
	READING("migrations"),
	READING("switches"),
	READING("smis"),
	READING("nmis"),
	READING("syscalls"),
	READING("user_returns"),
	{ 0 },
};
static const struct shape run = { .type = SHAPE_OBJECT, .inner = run_keys };

static const struct shape sample_keys[] = {
	{ "known", SHAPE_INTEGER },
	{ "counted", SHAPE_INTEGER, .nullable = true },
	{ 0 },
};
static const struct shape sample = { .type = SHAPE_OBJECT, .inner = sample_keys };

static const struct shape side_run_keys[] = {
	{ "counter", SHAPE_TEXT, CHOICES("instructions", "branches") },
	{ "fence", SHAPE_TEXT, CHOICES("lfence", "cpuid", "isb", "dsb-isb") },
	{ "samples", SHAPE_ARRAY, &sample },
	{ "dropped", SHAPE_TEXT, .optional = true },
	READING("faults"),
	READING("smis"),
	READING("nmis"),
	{ 0 },
};
static const struct shape side_run = { .type = SHAPE_OBJECT, .inner = side_run_keys };

static const struct shape side_keys[] = {
	{ "why", SHAPE_TEXT, .optional = true },
	{ "runs", SHAPE_ARRAY, &side_run, .optional = true, .max = CONTROL_MAX_RUNS },
	{ 0 },
};

static const struct shape taken_keys[] = {
	{ "started", SHAPE_TEXT },
	{ "sha256", SHAPE_TEXT },
	{ 0 },
};

static const struct shape control_keys[] = {
	{ "origin", SHAPE_TEXT, CHOICES("measured", "imported") },
	{ "source", SHAPE_TEXT, .optional = true },
	{ "cpu_model", SHAPE_TEXT, .nullable = true },
	{ "boot_id", SHAPE_TEXT, .optional = true, .nullable = true },
	{ "hypervisor", SHAPE_BOOLEAN, .optional = true, .nullable = true },
	{ "return_path", SHAPE_TEXT, .optional = true, .nullable = true,
	  CHOICES("iret", "fred", "eret") },
	{ "domain", SHAPE_TEXT, .optional = true, CHOICES("user", "both") },
	{ "cpu", SHAPE_INTEGER, .optional = true },
	{ "turns", SHAPE_INTEGER, .optional = true },
	{ "seed", SHAPE_INTEGER, .optional = true },
	{ "irq_source", SHAPE_TEXT, .optional = true },
	{ "irq_mode", SHAPE_TEXT, .optional = true, CHOICES("user", "task", "cpu") },
	{ "not_injected", SHAPE_TEXT, .optional = true },
	{ "counters", SHAPE_MAP, &counter },
	{ "self_test", SHAPE_OBJECT, self_test_keys, .optional = true },
	{ "runs", SHAPE_ARRAY, &run, .max = CONTROL_MAX_RUNS },
	{ "side", SHAPE_OBJECT, side_keys, .optional = true },
	{ "taken_from", SHAPE_OBJECT, taken_keys, .optional = true },
	{ 0 },
};

const struct shape control_shape = { .type = SHAPE_OBJECT, .inner = control_keys };
