/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_CLI_SIGNATURE_H
#define KCOST_CLI_SIGNATURE_H

#include <jansson.h>

/* SSH signatures over a sorted, compact dump of `raw`, made and checked by ssh-keygen. */

int signature_add(json_t *receipt, const char *key_path);

/*
 * Fails with KCOST_FINDING unless the signature fits `raw` and, if a file of allowed signers is
 * given, is by one of them. The signer is a name from that file, or else the key's fingerprint.
 */
int signature_check(const json_t *receipt, const char *allowed_path, char **signer);

#endif
