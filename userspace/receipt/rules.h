/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/* What the method asks of a vector suite: the gate tests it, and the audit holds it to that. */
#ifndef KCOST_RECEIPT_RULES_H
#define KCOST_RECEIPT_RULES_H

enum rule {
	RULE_POSSESSION,
	RULE_EVOLUTION,
	RULE_WRONG_GENERATION,
	RULE_COPY_OUT,
	RULE_DIGEST,
	RULES
};

/* Both end in NULL. */
extern const char *const rule_names[RULES + 1];
extern const char *const required_mutants[];

#endif
