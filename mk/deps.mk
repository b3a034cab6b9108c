# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# Debian packages, by what needs them. Only `receipt`, `check` and `bench` install any.
PACKAGES_BUILD += gcc libc6-dev make pkg-config libbpf-dev libelf-dev libglib2.0-dev libgsl-dev \
	libjansson-dev libmd-dev libpfm4-dev
PACKAGES_CHECK += clang-format clang-tidy flake8 g++ git gnuplot-nox jq libcmocka-dev linux-perf locales mypy \
	openssh-client python3 python3-pytest python3-pytest-xdist shellcheck strace valgrind xz-utils

.PHONY: receipt run-packages check-packages reference-receipt toolchains
run-packages:
	@scripts/install-packages $(sort $(PACKAGES_BUILD) $(PACKAGES_RUN))
	@$(MAKE) --no-print-directory toolchains

check-packages:
	@scripts/install-packages $(sort $(PACKAGES_BUILD) $(PACKAGES_RUN) $(PACKAGES_CHECK))
	@$(MAKE) --no-print-directory toolchains

# A second make, because this one looked for compilers and libraries before they were installed.
PARALLEL_MAKE = $(MAKE) --no-print-directory -s -j$(shell nproc)
receipt: run-packages
	@echo "Building kcost"
	@$(PARALLEL_MAKE) all
	@$(MAKE) --no-print-directory -s reference-receipt

reference-receipt:
	$(BUILD)/kcost run -o receipt.json
