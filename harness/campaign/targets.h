/* Finds the sites that a sweep tries, and the trials for each. No I/O. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_TARGETS_H
#define CUFAULT_HARNESS_CAMPAIGN_TARGETS_H

#include "harness/report/series.h"

/* Refuses a plan whose rules say more than which calls to sweep. */
bool targets_check_rules(const struct plan *plan, struct error *error);

/* Has every run give sites to the calls that some trial may fail. */
void targets_watch_calls(struct plan *plan);

/*
 * Fills in the report's targets and its shard's trials, and says what they leave out. With `all`
 * every call of every process is failed, not just three at each site.
 */
bool targets_choose(const struct plan *plan, const struct run *baseline, bool all,
                    struct series_report *report, struct error *error);

#endif
