# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
PACKAGES_BUILD += bpftool clang linux-libc-dev
LINT_TARGETS += lint-bpf
GUEST_PROGRAMS += $(addprefix $(BUILD)/tests/unit/test_probes_,counts interrupts subjects)

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_ARCH := $(if $(filter aarch64,$(ARCH)),arm64,x86)
# The kernel's fixed-width types are the same on both targets, so the build machine's will do.
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -D__TARGET_ARCH_$(BPF_ARCH) -iquote . \
	-idirafter /usr/include/$(shell gcc -print-multiarch) -fdebug-prefix-map=$(CURDIR)=.

GENERATED += $(BPF_SOURCES:%.bpf.c=$(BUILD)/%.skel.h) $(BUILD)/bpf/syscall_names.h

# bpftool's linker drops the DWARF and keeps the BTF.
$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -O2 -g -Wall -Wextra -Wno-unused-parameter $(WERROR) -c $< -o $@.full
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/bpf/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(BPFTOOL) gen skeleton $< > $@

$(BUILD)/bpf/syscall_names.h: mk/bpf.mk
	@mkdir -p $(@D)
	$(CC) $(SYSROOT_INCLUDES) -E -dM -include asm/unistd.h -x c /dev/null -o $@.macros
	sed -nE '/__NR_(syscalls|arch_specific_syscall) /d; s/^#define __NR_(\w+) .*/[__NR_\1] = "\1",/p' \
		$@.macros | LC_ALL=C sort > $@

.PHONY: lint-bpf
lint-bpf:
	clang-tidy --quiet $(BPF_SOURCES) -- $(BPF_FLAGS) -fno-caret-diagnostics
