/* Tells who has dealt with a run's faults: a framework or a library, or the program itself. */
#ifndef CUFAULT_HARNESS_VERDICT_RECOVERY_H
#define CUFAULT_HARNESS_VERDICT_RECOVERY_H

#include "harness/verdict/run.h"

/* True if a framework or a library has got over every fault, so that the program saw none. */
bool faults_were_absorbed(const struct run *run);

/* Returns the handler that the first fault to reach the program ran into, or NULL. */
const struct handler *first_handler(const struct run *run);

#endif
