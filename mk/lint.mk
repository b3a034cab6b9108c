# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard $1 2>/dev/null))
FILES ?= $(call tracked,'*.c' '*.h')
# Code for the kernel, for BPF or for no libc needs other flags, and has its own lint target.
TIDY_FILES = $(filter-out bpf/% kmod/% userspace/rows/% $(NOT_HOSTED),$(filter %.c,$(FILES)))
SHELL_FILES = $(call tracked,'*.sh' '*.bash' .ci/run scripts)

.PHONY: format lint lint-c lint-format lint-shell lint-python
format:
	clang-format -i $(FILES)

lint: lint-c lint-shell lint-python $(LINT_TARGETS)
lint-c: lint-format $(addprefix tidy/,$(TIDY_FILES))

lint-format:
	clang-format --dry-run -Werror $(FILES)

tidy/%: % | $(GENERATED)
	@clang-tidy --quiet $< -- $(PREPROCESS) -fno-caret-diagnostics

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python:
	$(PYTHON) -m flake8 --max-line-length 100 $(call tracked,'*.py')
	$(PYTHON) -m mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy \
		$(filter-out tests/%,$(call tracked,'*.py'))
