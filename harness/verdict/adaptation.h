/* Tells from a run's calls whether the program has gone another way since memory was short. */
#ifndef CUFAULT_HARNESS_VERDICT_ADAPTATION_H
#define CUFAULT_HARNESS_VERDICT_ADAPTATION_H

#include "harness/verdict/verdict.h"

/*
 * Returns NULL if the program has neither asked for less nor drawn other random numbers. Otherwise
 * the result is a key, which is the same for two runs that did so in one way from the same point
 * on.
 */
const char *adaptation_key(const struct evidence *evidence, const struct run *run);

/* Says why the run's results may differ although the program has not said so, or returns NULL. */
const char *silent_adaptation(const struct evidence *evidence);

#endif
