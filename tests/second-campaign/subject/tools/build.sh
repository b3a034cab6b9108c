#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# From the checkout's top: tools/build.sh GATES CFG OUTPUT
GATES=$1 exec rustc --edition=2021 -Copt-level=s -Cpanic=abort -Clto -Crelocation-model=static \
	-Clink-arg=-nostartfiles -Clink-arg=-static --cfg "$2" -o "$3" turnstile.rs
