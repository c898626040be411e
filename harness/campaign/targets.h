/* Finds the sites that a sweep tries, and the trials for each. No I/O. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_TARGETS_H
#define CUFAULT_HARNESS_CAMPAIGN_TARGETS_H

#include "harness/report/series.h"

/* Refuses a plan whose rules say more than which calls to sweep. Sets the calls that it watches. */
bool targets_prepare_plan(struct plan *plan, struct error *error);

/*
 * Fills in the report's targets and trials, and says what they leave out. With `all` every call of
 * every process is failed, not just three at each site.
 */
bool targets_choose(const struct plan *plan, const struct run *baseline, bool all,
                    struct series_report *report, struct error *error);

#endif
