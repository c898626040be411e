/* The campaign of `cufault squeeze`: a baseline, then a run under each of a falling series of caps.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SQUEEZE_H
#define CUFAULT_HARNESS_CAMPAIGN_SQUEEZE_H

#include "harness/campaign/runner.h"

/* Sizes of 0 are chosen from the baseline and the card. */
struct descent {
    struct cap from, to;
    uint64_t step;
};

bool campaign_squeeze(const struct campaign *campaign, struct descent descent,
                      struct squeeze *squeeze, struct error *error);

#endif
