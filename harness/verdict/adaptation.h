/* Tells from a run's allocations whether the program asked for less once memory was short. */
#ifndef CUFAULT_HARNESS_VERDICT_ADAPTATION_H
#define CUFAULT_HARNESS_VERDICT_ADAPTATION_H

#include "harness/verdict/run.h"

/*
 * NULL if it did not. Otherwise a key that is the same for two runs if the same sites asked for the
 * same smaller sizes from the same point on.
 */
const char *adaptation_way(const struct run *baseline, const struct run *run);

#endif
