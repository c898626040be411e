/*
 * Forking the runs of a series, and running them side by side. Each is used only while runs with no
 * faults, started that way, behave as the baseline did.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SHORTCUTS_H
#define CUFAULT_HARNESS_CAMPAIGN_SHORTCUTS_H

#include "harness/campaign/series.h"

/* After the baseline, and before the first trial. It gives up if a second baseline fails. */
bool shortcuts_choose(struct series *series, struct error *error);

/* After the trials: repeats them if forking has stopped being sound. */
bool shortcuts_review(struct series *series, struct error *error);

/* Stops forking, and repeats the trials that were forked. */
bool shortcuts_abandon_origin(struct series *series, const char *reason, struct error *error);

#endif
