/* Tells whether a run with no faults, started in another way, behaved as the baseline did. */
#ifndef CUFAULT_HARNESS_VERDICT_BASELINE_DIFF_H
#define CUFAULT_HARNESS_VERDICT_BASELINE_DIFF_H

#include "harness/verdict/verdict.h"

/* Says how the run's end differs, as in "it ended with exit 1", or returns NULL. */
const char *baseline_diff_in_end(const struct evidence *evidence);

/*
 * The same for its end and its results, and with `by_calls` for its calls too. Whatever differs in
 * one of the repeats is passed over.
 */
const char *baseline_diff(const struct evidence *evidence, bool by_calls);

#endif
