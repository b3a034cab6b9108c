/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * The client of kcost.ko. A handle is one open /dev/kcost: at most one watch and one injection,
 * both ended by closing it. Open one handle per subject.
 */
#ifndef KCOST_LIB_MODULE_H
#define KCOST_LIB_MODULE_H

#include <stdbool.h>
#include <sys/types.h>

#include "kmod/kcost_ioctl.h"
#include "lib/scope.h"
#include "lib/tally.h"

struct kcost_module;

#define KCOST_AUTO_MODULE KCOST_CLEANUP(kcost_module_cleanup)

/*
 * Fails if the module is not loaded, is denied to us or has another interface version. The message
 * gives cause and remedy, and is the reason why each of the module's columns is absent.
 */
int kcost_module_open(struct kcost_module **module);
/* NULL is harmless. */
void kcost_module_close(struct kcost_module *module);
void kcost_module_cleanup(struct kcost_module **module);

/* The loaded module's version, such as "0.1.0"; valid until the handle is closed. */
const char *kcost_module_version(const struct kcost_module *module);

/*
 * Watches every thread, present and future, of a process: the caller (0) or a child that it has
 * not reaped, so that the number cannot have been reused. Children are not followed: a window in
 * which KCOST_TALLY_FORKS grew must not use the module's counts.
 */
int kcost_module_watch_process(struct kcost_module *module, pid_t pid, bool from_exec);
/* Watches the calling thread alone. */
int kcost_module_watch_thread(struct kcost_module *module);

/* Once watching: the records, for kcost_tally_read(). The same until the handle is closed. */
const struct kcost_tally_view *kcost_module_view(const struct kcost_module *module);
/* Once watching: NULL if the module counts this field on this kernel, else a static reason. */
const char *kcost_module_why_absent(const struct kcost_module *module,
				    enum kcost_tally_field field);

/* Injection runs until it is stopped, its duration ends, or the handle or the process goes. */
int kcost_module_inject(struct kcost_module *module, const struct kcost_inject_request *request);
/* Due after every injection, also one that has expired, before the next can start. */
int kcost_module_stop(struct kcost_module *module, struct kcost_inject_result *result);

#endif
