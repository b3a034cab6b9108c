// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

//go:build skip_copy_out

package main

const mutant = skipCopyOut
