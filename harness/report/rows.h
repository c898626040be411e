/* The parts that the terminal reports of all commands share. */
#ifndef CUFAULT_HARNESS_REPORT_ROWS_H
#define CUFAULT_HARNESS_REPORT_ROWS_H

#include "harness/report/page.h"
#include "harness/report/report.h"

void rows_add_remark(struct page *page, const struct remark *remark);
void rows_add_related(struct page *page, const struct remark *remark); /* only its other places */

/* What was free when a call was refused, and the largest holders of the rest. */
void rows_add_holders(struct page *page, const struct run *run, const struct shortage *shortage);

void rows_add_faults(struct page *page, const struct run *run);

/* "after a failed allocation under a cap of 8 GiB" */
const char *rows_cause_text(const struct evidence *evidence);

/* What each entry of `accept` came to, over many runs. */
void rows_add_accepted(struct page *page, const struct overview *overview);

/* The doubts, and what was not checked. */
void rows_add_caveats(struct page *page, const struct overview *overview);

/* Adds the device and the time. */
void rows_print_headline(const struct overview *overview, FILE *stream);

#endif
