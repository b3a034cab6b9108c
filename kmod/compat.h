/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* Forced into every file by Kbuild, so that the others are written for the newest kernel. */
#ifndef KCOST_COMPAT_H
#define KCOST_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "kcost.ko needs Linux 6.1 or later; the rest of kcost works without the module"
#endif

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "kcost.ko supports x86-64 and arm64; the rest of kcost works without the module"
#endif

#ifndef CONFIG_TRACEPOINTS
#error "kcost.ko needs a kernel with CONFIG_TRACEPOINTS"
#endif

/* The shims are macros so that they still compile where a stable series took the function. */

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		hrtimer_init(timer, clock, mode);   \
		(timer)->function = (callback);     \
	} while (0)
#endif

#endif
