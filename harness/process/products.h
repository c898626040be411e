/* Follows the files of `expect.same_files` through a run. */
#ifndef CUFAULT_HARNESS_PROCESS_PRODUCTS_H
#define CUFAULT_HARNESS_PROCESS_PRODUCTS_H

#include "harness/verdict/run.h"

/* Identifies each file as it is before the run, so that a stale one cannot pass for a new one. */
text_list products_before(const text_list *paths);

/* Fills in `run->files`. */
void products_after(const text_list *paths, const text_list *before, struct run *run);

#endif
