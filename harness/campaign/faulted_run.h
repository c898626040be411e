/* Takes one faulted run to its report, with any further runs that its verdict calls for. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_FAULTED_RUN_H
#define CUFAULT_HARNESS_CAMPAIGN_FAULTED_RUN_H

#include "harness/campaign/runner.h"

/* Makes and judges the run, and writes its replay plan. `peer` goes into the evidence, and may be
 * NULL. */
bool faulted_run_try(struct runner *runner, struct job job, const struct run *peer,
                     struct report *report, struct error *error);

#endif
