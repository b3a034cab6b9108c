// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

//go:build !skip_copy_out && !skip_generation_check && !skip_fold

package main

const mutant = none
