# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
VERSION := 0.1.0
SOVERSION := 0

BUILD ?= $(if $(SANITIZE),build/sanitize,build)
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
AR := $(CROSS_COMPILE)ar
OBJCOPY := $(CROSS_COMPILE)objcopy
PYTHON ?= /usr/bin/python3
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kcost
TRIPLET := $(shell $(CC) -dumpmachine 2>/dev/null)
ARCH := $(firstword $(subst -, ,$(TRIPLET)))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers
WERROR ?= -Werror
PKG_CONFIG := pkg-config
ifdef SYSROOT
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig $(PKG_CONFIG)
SYSROOT_INCLUDES := -idirafter $(SYSROOT)/usr/include -idirafter $(SYSROOT)/usr/include/$(TRIPLET)
SYSROOT_LIBS := $(foreach d,usr/lib lib,-L$(SYSROOT)/$d/$(TRIPLET) -Wl,-rpath-link,$(SYSROOT)/$d/$(TRIPLET))
endif
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
GLIB_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags glib-2.0 2>/dev/null))

PREPROCESS = -std=gnu11 -D_GNU_SOURCE -DKCOST_VERSION='"$(VERSION)"' -iquote . -iquote userspace \
	-Iuserspace/include -isystem $(BUILD) $(GLIB_INCLUDES) $(SYSROOT_INCLUDES) $(CPPFLAGS)
COMPILE = $(CC) $(PREPROCESS) $(WARNINGS) $(WERROR) $(SANITIZERS) -fvisibility=hidden -fPIC \
	-ffunction-sections -fdata-sections $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(SYSROOT_LIBS) -Wl,--as-needed -Wl,--gc-sections $(LDFLAGS)

# GSL is GPL-3 and GLib is large, so both stay out of libkcost.
LIB_LIBS := -lbpf -ljansson
TOOL_LIBS := $(LIB_LIBS) -lglib-2.0 -lgsl -lgslcblas -lelf -lmd -lm

# Loading shared libraries is a third of a short run, so where all have archives, the tool takes
# those. The C library stays shared. STATIC= turns this off.
ARCHIVES = $(filter-out -lm,$(filter -l%,$(shell \
	$(PKG_CONFIG) --static --libs libbpf jansson glib-2.0 gsl libelf libmd)))
NO_ARCHIVE = $(filter-out /%,$(foreach l,$(ARCHIVES:-l%=lib%.a),$(shell $(CC) -print-file-name=$l)))
STATIC ?= $(if $(SANITIZE)$(SYSROOT)$(NO_ARCHIVE),,$(ARCHIVES))
STATIC_LIBS = -Wl,-Bstatic $(ARCHIVES) -Wl,-Bdynamic -lm -Wl,-z,now

sources_in = $(sort $(wildcard $(foreach d,$1,userspace/$d/*.c userspace/$d/*/*.c)))
objects_in = $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,$1))
LIB_OBJECTS := $(call objects_in,lib)
TOOL_OBJECTS := $(call objects_in,base measure receipt report)
CLI_OBJECTS := $(call objects_in,cli)
SUBJECTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/subjects/*.c))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/kcost $(BUILD)/libkcost.a $(BUILD)/libkcost.so $(BUILD)/share

# These three read what the others declare.
LAST_MAKEFILES := mk/lint.mk mk/check.mk mk/deps.mk
include $(filter-out $(LAST_MAKEFILES),$(sort $(wildcard mk/*.mk))) $(LAST_MAKEFILES)

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -MD -MP -c $< -o $@

$(BUILD)/kcost: $(CLI_OBJECTS) $(TOOL_OBJECTS) $(LIB_OBJECTS)
	$(LINK) $^ $(if $(STATIC),$(STATIC_LIBS),$(TOOL_LIBS)) -o $@

# One object with its hidden names made local, so that none can clash with a client's.
$(BUILD)/libkcost.a: $(LIB_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/libkcost.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libkcost.o
	$(AR) rcs $@ $(BUILD)/libkcost.o

$(BUILD)/libkcost.so.$(SOVERSION): $(LIB_OBJECTS) userspace/lib/libkcost.map
	$(LINK) -shared -Wl,-soname,$(@F) -Wl,--version-script,userspace/lib/libkcost.map \
		-Wl,--no-undefined $(LIB_OBJECTS) $(LIB_LIBS) -o $@

$(BUILD)/libkcost.so: $(BUILD)/libkcost.so.$(SOVERSION)
	ln -sf $(<F) $@

# The binary finds its campaign and rows in ../share/kcost once installed, and here before that.
$(BUILD)/share:
	mkdir -p $@
	ln -sfnr vectors $@/vectors

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(LIB_OBJECTS) $(TOOL_OBJECTS) $(CLI_OBJECTS))
