/* The campaign of `cufault run`: a baseline, one faulted run, and a verdict. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SINGLE_H
#define CUFAULT_HARNESS_CAMPAIGN_SINGLE_H

#include "harness/campaign/runner.h"

bool campaign_run(const struct campaign *campaign, struct report *report, struct error *error);

#endif
