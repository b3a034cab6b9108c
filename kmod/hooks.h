/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_HOOKS_H
#define KCOST_HOOKS_H

/* The caller serialises these. A hook may still be running when detaching returns. */
int kcost_hooks_attach(void);
void kcost_hooks_detach(void);

#endif
