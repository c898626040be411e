/* The campaign of `cufault sweep`: fails the calls of each of the baseline's sites in turn. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SWEEP_H
#define CUFAULT_HARNESS_CAMPAIGN_SWEEP_H

#include "harness/campaign/series.h"

struct sweep_options {
    struct series_options series;
    bool all, resume;
};

/* The plan has been through targets_check_rules() and targets_watch_calls(). */
bool campaign_sweep(const struct campaign *campaign, struct sweep_options options,
                    struct series_report *report, struct error *error);

#endif
