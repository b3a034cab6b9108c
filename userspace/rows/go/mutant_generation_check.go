// SPDX-License-Identifier: MIT OR GPL-2.0-or-later

//go:build skip_generation_check

package main

const mutant = skipGenerationCheck
