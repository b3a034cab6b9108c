# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
BENCH_PACKAGES := bpftrace libbpf-tools libpapi-dev linux-perf openssh-client python3-pytest
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
BENCH_BORROWS := $(addprefix $(BUILD)/tests/,subjects/kernel_work subjects/toy_row tools/assemble)

# Only the benchmark installs PAPI, so lint cannot count on its header.
NOT_HOSTED += tests/bench/empty_windows.c
# Debian's PAPI counts nothing on a CPU newer than itself, such as Zen 5, so this one comes first.
NEWER_PAPI := $(CACHE)/papi-7.2
$(BUILD)/tests/bench/empty_windows.o: PREPROCESS += -isystem $(NEWER_PAPI)/include
$(BUILD)/tests/bench/empty_windows: BENCH_LIBS = -L$(NEWER_PAPI)/lib \
	-Wl,-rpath,$(NEWER_PAPI)/lib -lpapi
$(filter-out %/bare_stat,$(BENCH_PROGRAMS)): %: %.o $(LIB_OBJECTS)
	$(LINK) $^ $(LIB_LIBS) $(BENCH_LIBS) -o $@

# A floor of start-up time, so it loads no library but libc.
$(BUILD)/tests/bench/bare_stat: %: %.o
	$(LINK) $^ -o $@

# The peers need tracefs, which this mounts for them alone.
BENCH = unshare -m sh -ec 'mountpoint -q $$0 || mount -t tracefs none $$0; exec "$$@"' \
	/sys/kernel/tracing env KCOST_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests \
	$(PYTHON) tests/bench/overhead.py

.PHONY: bench bench-page bench-ready bench-programs
bench: bench-ready
	@$(BENCH) $(SECTIONS)

bench-page: bench-ready
	@$(BENCH) --save docs/overhead.md

bench-ready:
	@[ "$$(id -u)" = 0 ] || { echo "The probes and their peers need root; use sudo" >&2; exit 1; }
	@scripts/install-packages $(BENCH_PACKAGES) >&2
	@[ -d $(NEWER_PAPI)/lib ] || ! command -v micromamba >/dev/null || micromamba create --quiet \
		--yes --prefix $(NEWER_PAPI) --override-channels --channel conda-forge papi=7.2 >&2
	@$(MAKE) --no-print-directory -s run-packages >&2
	@$(PARALLEL_MAKE) bench-programs

bench-programs: all $(BENCH_PROGRAMS) $(BENCH_BORROWS)

-include $(BENCH_PROGRAMS:=.d)
