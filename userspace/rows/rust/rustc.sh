#!/bin/sh
# SPDX-License-Identifier: MIT OR GPL-2.0-or-later
# Runs the rustc 1.75 that `make toolchains` leaves in the user's cache, or else the one on PATH.
PATH=${XDG_CACHE_HOME:-$HOME/.cache}/kcost/rust-1.75/bin:$PATH
exec rustc "$@"
