/* Turns the findings of a sweep or a stress into defects, and confirms each by an isolated run. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CONFIRM_H
#define CUFAULT_HARNESS_CAMPAIGN_CONFIRM_H

#include "harness/campaign/dedup.h"
#include "harness/campaign/multi_run.h"

struct confirmation {
    struct multi_run *multi_run;
    struct dedup dedup;
    bool has_looked_at_variation;
    bool has_redone; /* The last confirm_findings() has given trials new records. */
};

struct confirmation confirm_begin(struct multi_run *multi_run);

/*
 * Adds a defect to the report for each finding of its trials that has none yet, and for a stress
 * shrinks it. Call this again after further trials.
 */
bool confirm_findings(struct confirmation *confirmation, struct error *error);

/* Completes the report's defects, and runs nothing. `done` is how the campaign has ended. */
void confirm_finish(struct confirmation *confirmation, bool done);

#endif
