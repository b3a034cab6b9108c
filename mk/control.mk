# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
$(BUILD)/tests/unit/test_control_counters: TEST_LDFLAGS = $(FAKED:%=-Wl,--wrap=%)
