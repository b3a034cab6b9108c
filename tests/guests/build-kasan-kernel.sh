#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# Builds the kernel that kasan.config describes, from Debian's kernel source.
# Usage: build-kasan-kernel.sh OUTPUT_DIR [UNPACKED_SOURCE_DIR]
set -eu

wanted=$(dirname "$(readlink -f "$0")")/kasan.config
tarball=/usr/src/linux-source-6.12.tar.xz
output=$(readlink -m "$1")
source=${2:-$output-source}

if [ ! -d "$source" ]; then
	if [ ! -f $tarball ]; then
		echo "$tarball is missing; install the package linux-source-6.12" >&2
		exit 1
	fi
	mkdir -p "$source.partial"
	tar -xf $tarball -C "$source.partial" --strip-components=1
	mv "$source.partial" "$source"
fi

kernel_make() {
	MAKEFLAGS='' make -s -C "$source" O="$output" ARCH=x86_64 "$@"
}

mkdir -p "$output"
kernel_make KCONFIG_ALLCONFIG="$wanted" allnoconfig
# Kconfig drops an option whose dependencies are unmet, and says nothing.
if grep '^CONFIG_' "$wanted" | grep -vxFf "$output/.config" >&2; then
	echo "this kernel source did not accept the options above" >&2
	exit 1
fi
kernel_make -j"$(nproc)" bzImage
# An external module links against the kernel's own exports; no other module is needed.
kernel_make modules_prepare
cp "$output/vmlinux.symvers" "$output/Module.symvers"
