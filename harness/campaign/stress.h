/* The campaign of `cufault stress`: runs with random faults, each with a seed of its own. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_STRESS_H
#define CUFAULT_HARNESS_CAMPAIGN_STRESS_H

#include "harness/campaign/series.h"

struct stress_options {
    struct series_options series;
    uint64_t runs, duration; /* whichever ends first; either may be 0 for no limit */
    bool sets_rate;          /* of the plan's last rule, from the baseline's number of calls */
};

bool campaign_stress(const struct campaign *campaign, struct stress_options options,
                     struct series_report *report, struct error *error);

#endif
