/* Carries out one trial of a sweep or a stress, with the further runs that its verdict needs. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_TRIAL_H
#define CUFAULT_HARNESS_CAMPAIGN_TRIAL_H

#include "harness/campaign/runner.h"
#include "harness/report/multi_run_report.h"

bool trial_perform(struct runner *runner, const struct trial *trial, struct launch_options launch,
                   struct report *report, struct error *error);

#endif
