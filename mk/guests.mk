# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
PACKAGES_CHECK += cpio gcc-aarch64-linux-gnu kmod libc6-dev-arm64-cross qemu-system-arm \
	qemu-system-x86

# Programs that only make sense in a guest. They are linked like the unit tests.
GUEST_PROGRAMS += $(patsubst %.c,$(BUILD)/%,$(wildcard tests/guests/programs/*.c))
GUEST_TESTS ?= tests/guests
KASAN_KERNEL := $(CACHE)/kasan

$(BUILD)/tests/guests/programs/%: $(BUILD)/tests/guests/programs/%.o $(BUILD)/tests/parts.a
	$(LINK) $^ $(TOOL_LIBS) -lcmocka -o $@

.PHONY: guest-programs guest-prerequisites check-guests check-kasan
# This is also all that is cross-compiled for the arm64 guest.
guest-programs: $(BUILD)/kcost $(BUILD)/share $(GUEST_PROGRAMS) $(SUBJECTS)

guest-prerequisites: all guest-programs
	@$(PYTHON) -B tests/guests/flavours.py prepare $(BUILD)

check-guests: all guest-programs
	$(PYTEST) $(GUEST_TESTS)

# KASAN_SOURCE may name an unpacked kernel tree to use in place of Debian's.
check-kasan: all guest-programs
	@scripts/install-packages bc bison dwarves flex libssl-dev linux-source-6.12
	tests/guests/build-kasan-kernel.sh $(KASAN_KERNEL) $(KASAN_SOURCE)
	KCOST_GUESTS=kasan $(PYTEST) $(GUEST_TESTS)

-include $(addsuffix .d,$(GUEST_PROGRAMS))
