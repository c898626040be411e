/* Tells whether a run with no faults, started in another way, behaved as the baseline did. */
#ifndef CUFAULT_HARNESS_VERDICT_LIKENESS_H
#define CUFAULT_HARNESS_VERDICT_LIKENESS_H

#include "harness/verdict/verdict.h"

/*
 * What was different, as in "it ended with exit 1"; or NULL. Whatever varies between two baselines
 * is passed over. Without `by_calls`, only the end and the output are compared.
 */
const char *likeness_difference(const struct evidence *evidence, bool by_calls);

#endif
