#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# Builds one image, from this folder: build.sh prod|fastmem N MUTANT OUTPUT. Or: build.sh --version.
set -eu

case $(gcc -dumpmachine) in
x86_64-*) ;;
*) echo "the kernellet needs a gcc for x86-64" >&2 && exit 1 ;;
esac

case $1 in
--version) exec gcc --version ;;
prod) feature=-UFASTMEM ;;
fastmem) feature=-DFASTMEM ;;
*) echo "unknown profile $1: use prod or fastmem" >&2 && exit 2 ;;
esac

# Left alone, gcc -Os would copy with rep movs in both profiles; libcall sends copies to memcpy.
exec gcc -Os -ffreestanding -nostdlib -static -mgeneral-regs-only -mstringop-strategy=libcall \
	-fno-pie -fno-stack-protector -fno-asynchronous-unwind-tables -fcf-protection=none \
	-pipe -Wl,--entry=start "$feature" -DCONTEXTS="$2" -DMUTANT="$3" -o "$4" \
	runtime.c image.c ../c/step.c
