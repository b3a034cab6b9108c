/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
#ifndef KCOST_REPORT_HOST_H
#define KCOST_REPORT_HOST_H

#include <jansson.h>

#include "report/page.h"

/* What the machine is and can measure, from the host, sources and columns of a `raw`. */
void report_host_abilities(struct page *page, const json_t *raw, const char *privileges);

/* Each requirement of a profile against its `start` facts, with the fix for those unmet. */
void report_host_fitness(struct page *page, const json_t *profile);

/* A campaign's profile and sentinels. */
void report_host_evidence(struct page *page, const json_t *receipt);

#endif
