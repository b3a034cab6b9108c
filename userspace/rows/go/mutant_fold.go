// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

//go:build skip_fold

package main

const mutant = skipFold
