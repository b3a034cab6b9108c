# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# kcost builds the rows itself, from the campaign file. These rules provide toolchains and lint.
PACKAGES_RUN += erlang-base golang-go python3 rustc
PACKAGES_CHECK += binutils erlang-dialyzer perl rust-clippy rustfmt
LINT_TARGETS += lint-rows-c lint-go lint-rust lint-erlang

# userspace/rows/rust/rustc.sh looks in the same place, for a kcost that make did not start.
PINNED_RUST := $(CACHE)/rust-1.75
export PATH := $(PINNED_RUST)/bin:$(PATH)

.PHONY: toolchains lint-rows-c lint-go lint-rust lint-erlang
toolchains:
	@scripts/pin-rustc "$(PINNED_RUST)"

ROWS := userspace/rows
ROWS_LINT := $(BUILD)/rows-lint
MUTANTS := none skip_copy_out skip_generation_check skip_fold
KERNELLET_FLAGS := --target=x86_64-linux-gnu -ffreestanding

lint-rows-c:
	$(CC) $(WARNINGS) -Werror -fsyntax-only $(ROWS)/c/*.c
	clang-tidy --quiet $(ROWS)/c/*.c -- $(WARNINGS) -fno-caret-diagnostics
	for feature in -UFASTMEM -DFASTMEM; do \
		clang-tidy --quiet --extra-arg=-Werror $(ROWS)/kernellet/*.c -- $(WARNINGS) \
			$(KERNELLET_FLAGS) $$feature -fno-caret-diagnostics || exit; \
	done

lint-go:
	unformatted=$$(gofmt -d $(ROWS)/go) && printf %s "$$unformatted" && test -z "$$unformatted"
	cd $(ROWS)/go && for mutant in $(MUTANTS); do \
		GOCACHE=$(abspath $(ROWS_LINT))/go go vet -tags $$mutant . || exit; \
	done

# Through env, because make before 4.4 searches its own PATH for a command, not the exported one.
CLIPPY := env clippy-driver --edition=2021 -Dwarnings --emit=metadata --out-dir $(ROWS_LINT)
TURNSTILE := tests/second-campaign/subject/turnstile.rs

lint-rust:
	env rustfmt --edition 2021 --check $(ROWS)/rust/row.rs $(TURNSTILE)
	$(CLIPPY) $(ROWS)/rust/row.rs
ifeq ($(ARCH),x86_64)
	GATES=2 $(CLIPPY) -Cpanic=abort $(TURNSTILE)
else
	@echo "clippy skips $(TURNSTILE), which is for x86-64 alone"
endif

# The row boots without OTP's libraries. With only these modules known, a call to another fails lint.
ERLANG_LIB = $(shell erl -noinput -eval 'io:put_chars(code:lib_dir()), halt().')
PLT_MODULES := erts-*/ebin/erlang erts-*/ebin/erl_prim_loader stdlib-*/ebin/binary stdlib-*/ebin/lists

$(ROWS_LINT)/erts.plt:
	@mkdir -p $(@D)
	dialyzer --quiet --build_plt --output_plt $@ $(PLT_MODULES:%=$(ERLANG_LIB)/%.beam)

lint-erlang: $(ROWS_LINT)/erts.plt
	erlc -Werror +warn_missing_spec_all +debug_info -o $(ROWS_LINT) $(ROWS)/erlang/*.erl
	dialyzer --plt $< -Wunknown -Werror_handling $(ROWS_LINT)/*.beam
