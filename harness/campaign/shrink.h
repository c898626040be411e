/* Looks for the fewest of a run's faults that still show a finding, by delta debugging. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SHRINK_H
#define CUFAULT_HARNESS_CAMPAIGN_SHRINK_H

#include "harness/campaign/multi_run.h"

/*
 * Shrinks the defect's trial for the finding with this key. If an isolated run confirms a smaller
 * one, that becomes the defect's record.
 */
bool shrink(struct multi_run *multi_run, const struct finding_key *key, struct defect *defect,
            struct error *error);

#endif
