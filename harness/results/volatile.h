/*
 * Recognises the values that vary by nature: time stamps, durations, rates, addresses, process
 * ids, progress, figures of free memory, and counts of retries. A fault may change these although
 * they are the same in every run without one.
 */
#ifndef CUFAULT_HARNESS_RESULTS_VOLATILE_H
#define CUFAULT_HARNESS_RESULTS_VOLATILE_H

#include "harness/results/tokens.h"

/*
 * Replaces each such value, together with its unit, by one volatile token. So "took 990 ms" and
 * "took 1.2 s" give the same tokens. Returns true for a line that tells nothing but progress.
 */
bool volatile_mask(struct tokens *tokens);

#endif
