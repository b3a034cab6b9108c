# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
PYTEST = KCOST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PYTEST_FLAGS)
TESTS ?= tests/unit tests/cli

$(BUILD)/tests/parts.a: $(UNIT_SUPPORT) $(TOOL_OBJECTS) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcsT $@ $^

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/tests/parts.a
	$(LINK) $^ $(TOOL_LIBS) -lcmocka $(TEST_LDFLAGS) -o $@

$(TEST_TOOLS): %: %.o $(TOOL_OBJECTS) $(LIB_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@

# Subjects are what gets measured, so a sanitizer's own syscalls stay out of them.
$(BUILD)/tests/subjects/%: tests/subjects/%.c
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(WARNINGS) $(WERROR) -O2 -MD -MP -pthread $< -o $@

.PHONY: check check-host test-programs all-tests guest-prerequisites
test-programs: all $(UNIT_TESTS) $(SUBJECTS) $(TEST_TOOLS)

check-host: test-programs
	$(PYTEST) $(TESTS)

check: check-packages
	@echo "Building, plain and with sanitizers"
	@$(PARALLEL_MAKE) test-programs guest-prerequisites
	@$(PARALLEL_MAKE) test-programs SANITIZE=1 BUILD=$(BUILD)/sanitize
	@echo "Linting"
	@$(PARALLEL_MAKE) lint
	@$(MAKE) --no-print-directory -s all-tests

all-tests:
	$(PYTEST) -n 2 --dist loadgroup --sanitized=$(abspath $(BUILD))/sanitize tests

-include $(addsuffix .d,$(UNIT_TESTS) $(SUBJECTS) $(TEST_TOOLS)) $(UNIT_SUPPORT:.o=.d)
