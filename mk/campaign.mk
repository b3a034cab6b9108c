# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
PACKAGES_RUN += git
PACKAGES_CHECK += binutils

# The fuzzer stands in for the row at the other end of the pipes.
$(BUILD)/tests/unit/test_campaign_fuzz: TEST_LDFLAGS += -Wl,--wrap=process_send,--wrap=process_receive
