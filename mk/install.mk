# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# kcost finds its data from its own path, so these two follow PREFIX.
BINDIR := $(PREFIX)/bin
SHAREDIR := $(PREFIX)/share

PACKAGES_BUILD += help2man
PACKAGES_CHECK += bash-completion man-db

COMMANDS := $(shell sed -nE 's/^\t\{ "(\w+)", cmd_.*/\1/p' userspace/cli/main.c)
MAN_PAGES := $(BUILD)/man/kcost.1 $(COMMANDS:%=$(BUILD)/man/kcost-%.1)
API_FUNCTIONS := $(shell sed -nE 's/^\s*(kcost_\w+);/\1/p' userspace/lib/libkcost.map)
DATA_FILES := $(wildcard vectors/*.json) $(shell find userspace/rows -type f ! -name '*.pyc')
HEADERS := $(notdir $(wildcard userspace/include/*.h))
DOC_FILES := README.md receipts/README.md $(wildcard docs/*.md docs/*.json docs/*.png)

# The pages are the commands' own --help, so the two cannot drift apart.
HELP2MAN = $(if $(shell command -v help2man),,$(error The man pages need help2man; install it)) \
	help2man --no-info --version-string=$(VERSION) --source="kcost $(VERSION)"

$(BUILD)/man/kcost.1: $(BUILD)/kcost docs/man/kcost.h2m
	@mkdir -p $(@D)
	$(HELP2MAN) --include docs/man/kcost.h2m -o $@ $<

$(BUILD)/man/kcost-%.1: $(BUILD)/kcost
	@mkdir -p $(@D)
	{ echo '[NAME]'; $< --help | sed -nE 's/^  $* +/kcost-$* \\- /p'; \
		echo '[SEE ALSO]'; echo '.BR kcost (1)'; } > $@.h2m
	ARGP_HELP_FMT=rmargin=999,no-dup-args-note $(HELP2MAN) --include $@.h2m -o $@ "$< $*"

.PHONY: man install uninstall
man: $(MAN_PAGES)

install: all man
	install -D $(BUILD)/kcost -t "$(DESTDIR)$(BINDIR)"
	install -D -m644 $(HEADERS:%=userspace/include/%) -t "$(DESTDIR)$(PREFIX)/include"
	install -D -m644 $(BUILD)/libkcost.a -t "$(DESTDIR)$(LIBDIR)"
	install -m644 $(BUILD)/libkcost.so.$(SOVERSION) "$(DESTDIR)$(LIBDIR)/libkcost.so.$(VERSION)"
	ln -sf libkcost.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/libkcost.so.$(SOVERSION)"
	ln -sf libkcost.so.$(SOVERSION) "$(DESTDIR)$(LIBDIR)/libkcost.so"
	printf '%s\n' 'includedir=$(PREFIX)/include' 'libdir=$(LIBDIR)' '' 'Name: kcost' \
		'Description: User-domain and kernel-side cost of a region of code' \
		'Version: $(VERSION)' 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lkcost' \
		'Libs.private: $(LIB_LIBS) -lelf -lz' | \
		install -D -m644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/kcost.pc"
	for file in $(DATA_FILES); do \
		install -D -m$$([ "$$(head -c2 $$file)" = '#!' ] && echo 755 || echo 644) $$file \
			"$(DESTDIR)$(SHAREDIR)/kcost/$$file" || exit; \
	done
	for file in $(DOC_FILES); do \
		install -D -m644 $$file "$(DESTDIR)$(SHAREDIR)/doc/kcost/$$file" || exit; \
	done
	install -D -m644 $(MAN_PAGES) -t "$(DESTDIR)$(SHAREDIR)/man/man1"
	install -D -m644 docs/man/libkcost.3 -t "$(DESTDIR)$(SHAREDIR)/man/man3"
	for name in $(API_FUNCTIONS); do \
		ln -sf libkcost.3 "$(DESTDIR)$(SHAREDIR)/man/man3/$$name.3" || exit; \
	done
	install -D -m644 scripts/kcost.bash "$(DESTDIR)$(SHAREDIR)/bash-completion/completions/kcost"
	$(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || /sbin/ldconfig)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/kcost" $(HEADERS:%="$(DESTDIR)$(PREFIX)/include/%") \
		$(foreach end,a so so.$(SOVERSION) so.$(VERSION),"$(DESTDIR)$(LIBDIR)/libkcost.$(end)") \
		"$(DESTDIR)$(LIBDIR)/pkgconfig/kcost.pc" \
		$(MAN_PAGES:$(BUILD)/man/%="$(DESTDIR)$(SHAREDIR)/man/man1/%") \
		$(foreach name,libkcost $(API_FUNCTIONS),"$(DESTDIR)$(SHAREDIR)/man/man3/$(name).3") \
		"$(DESTDIR)$(SHAREDIR)/bash-completion/completions/kcost"
	rm -rf "$(DESTDIR)$(SHAREDIR)/kcost" "$(DESTDIR)$(SHAREDIR)/doc/kcost"

# Packages, DKMS in a guest, and both README commands in a fresh Debian. All from the last commit.
# The guest's kernel headers are only unpacked, so nothing else brings the pahole that they need.
.PHONY: check-debian
check-debian: check-packages
	@scripts/install-packages debhelper debootstrap dh-dkms dpkg-dev lintian pahole
	@$(PARALLEL_MAKE) all guest-programs
	KCOST_GUESTS=6.12 $(PYTEST) tests/guests/strangers.py
