# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# tests/unit/fake_pmu.c stands in for the kernel behind these.
FAKED := kcost_perf_open kcost_perf_read kcost_perf_enable kcost_known_loop kcost_mixed_work \
	kcost_machine_is_guest open scandir sched_setaffinity
$(BUILD)/tests/unit/test_counters $(BUILD)/tests/unit/test_control_counters: \
	TEST_LDFLAGS = $(FAKED:%=-Wl,--wrap=%)
$(BUILD)/tests/unit/test_regions: TEST_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
