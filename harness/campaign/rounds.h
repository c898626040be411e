/* Plans a sweep's trials, each in the round that says how soon it runs. It runs nothing. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_ROUNDS_H
#define CUFAULT_HARNESS_CAMPAIGN_ROUNDS_H

#include "harness/campaign/swept_sites.h"

/*
 * Fills in the report's targets and its shard's trials, and says what they leave out. With `all`,
 * every call of every process is failed, and not just three at each site.
 */
bool rounds_plan(const struct plan *plan, const swept_site_list *sites, bool all,
                 struct multi_run_report *report, struct error *error);

/*
 * Adds the trial that this one's record calls for, unless an earlier record did: a shortage, or
 * another try at a sticky error.
 */
void rounds_follow_up(struct trial *trial, struct multi_run_report *report);

#endif
