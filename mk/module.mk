# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= $(BUILD)/module
MODULE_SOURCES := Kbuild bpf/tally.h $(wildcard kmod/*.[ch])

PACKAGES_CHECK += sparse

# Before Linux 6.13 kbuild writes beside the sources, so it is given a folder of links to them.
# A module's own BTF would need the kernel's vmlinux, which packaged headers lack.
.PHONY: module lint-module
module:
	@test -f $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR): install" \
		"linux-headers-$$(uname -r), or name their folder with KDIR=" >&2; exit 1; }
	@mkdir -p $(MODULE_DIR)/kmod $(MODULE_DIR)/bpf
	@for file in $(MODULE_SOURCES); do ln -sfn $(CURDIR)/$$file $(MODULE_DIR)/$$file; done
	$(MAKE) -C $(KDIR) M=$(abspath $(MODULE_DIR)) CROSS_COMPILE=$(CROSS_COMPILE) \
		KCFLAGS=$(WERROR) CONFIG_DEBUG_INFO_BTF_MODULES= $(KBUILD_FLAGS) modules

# Against a guest's headers, since the host may have none.
LINT_TARGETS += lint-module
lint-module:
	@$(PYTHON) -B tests/guests/flavours.py lint $(BUILD)
