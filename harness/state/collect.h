/* Reads the run state, once every process has ended, into the evidence for a verdict. */
#ifndef CUFAULT_HARNESS_STATE_COLLECT_H
#define CUFAULT_HARNESS_STATE_COLLECT_H

#include "harness/state/site_resolver.h"

/* Fills in the run. It fails if the state is damaged. */
bool collect_run(const struct site_resolver *resolver, struct run *run, struct error *error);

struct ending ending_of_status(int wait_status);

#endif
