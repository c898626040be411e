/*
 * Chooses two ways to speed up a sweep or a stress: forking each run from a fork server, and
 * running several side by side. Each is used only while runs with no faults, started in that way,
 * behave as the baseline did.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_FORK_AND_JOBS_H
#define CUFAULT_HARNESS_CAMPAIGN_FORK_AND_JOBS_H

#include "harness/campaign/multi_run.h"

/*
 * Call this between the baseline and the first of about `runs` trials. It gives up if a second
 * baseline fails.
 */
bool fork_and_jobs_choose(struct multi_run *multi_run, uint64_t runs, struct error *error);

/* Call this after the trials. It repeats them if forked runs are no longer like the baseline. */
bool fork_check_again(struct multi_run *multi_run, struct error *error);

/* Stops forking, and repeats the trials that were forked. */
bool fork_abandon(struct multi_run *multi_run, const char *reason, struct error *error);

/* Stops running side by side, and repeats the trials. */
bool jobs_abandon(struct multi_run *multi_run, const char *reason, struct error *error);

#endif
