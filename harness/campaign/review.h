/*
 * Looks over the trials of a series once they have run, and repeats those whose verdict depends on
 * other runs.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_REVIEW_H
#define CUFAULT_HARNESS_CAMPAIGN_REVIEW_H

#include "harness/campaign/series.h"

enum repeat_manner {
    REPEAT_QUICKLY,
    REPEAT_AFRESH,
    REPEAT_DISTURBED, /* Afresh too, and as runner_another_baseline() says. */
};

/* Makes one more run with no faults, and adds it to the repeats if it ends as the baseline did. */
bool review_add_repeat(struct series *series, enum repeat_manner manner, bool *has_varied,
                       struct error *error);

/* True for a trial with a finding that variation might explain. */
bool review_may_explain(const struct trial *trial);

/*
 * Makes several, and sets `*has_varied` if something differed in them that had not before. It then
 * repeats the trials with a finding that this may explain.
 */
bool review_variation(struct series *series, bool *has_varied, struct error *error);

/*
 * Tries a sweep's sites again that were not reached, and compares its runs that adapted. It then
 * looks at the variation, if a finding calls for that.
 */
bool review_trials(struct series *series, struct error *error);

#endif
