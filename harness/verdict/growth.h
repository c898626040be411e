/* Finds what grows in every iteration. */
#ifndef CUFAULT_HARNESS_VERDICT_GROWTH_H
#define CUFAULT_HARNESS_VERDICT_GROWTH_H

#include "harness/verdict/verdict.h"

/* Those after the warm-up. */
uint64_t judged_iterations(const struct process *process);

/* The average over them; 0 if there were none. */
int64_t bytes_per_iteration(const struct process *process, const struct growth *growth);

void check_growth(const struct evidence *evidence, struct verdict *verdict);

#endif
