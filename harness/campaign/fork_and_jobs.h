/*
 * Forking the runs of a series, and running them side by side. Each is used only while runs with no
 * faults, started that way, behave as the baseline did.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_FORK_AND_JOBS_H
#define CUFAULT_HARNESS_CAMPAIGN_FORK_AND_JOBS_H

#include "harness/campaign/multi_run.h"

/* After the baseline, and before the first trial. It gives up if a second baseline fails. */
bool fork_and_jobs_choose(struct multi_run *multi_run, struct error *error);

/* After the trials: repeats them if forking has stopped being sound. */
bool fork_check_again(struct multi_run *multi_run, struct error *error);

/* Stops forking, and repeats the trials that were forked. */
bool fork_abandon(struct multi_run *multi_run, const char *reason, struct error *error);

#endif
