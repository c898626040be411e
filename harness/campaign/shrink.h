/* Looks for the fewest of a run's faults that still show a finding, by delta debugging. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SHRINK_H
#define CUFAULT_HARNESS_CAMPAIGN_SHRINK_H

#include "harness/campaign/multi_run.h"

struct shrunk {
    const struct trial *trial; /* It is NULL if no fault could be left out. */
    bool is_minimal;           /* No further fault can be left out. */
};

bool shrink(struct multi_run *multi_run, const struct trial *trial, const struct finding_key *key,
            struct shrunk *shrunk, struct error *error);

#endif
