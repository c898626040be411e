/* A run's profile for a person: its totals, and a table of its sites. */
#ifndef CUFAULT_HARNESS_REPORT_SITES_H
#define CUFAULT_HARNESS_REPORT_SITES_H

#include "harness/report/page.h"
#include "harness/verdict/verdict.h"

void sites_add_totals(struct page *page, const struct run *run);
void sites_print(const struct evidence *evidence, FILE *stream);

#endif
