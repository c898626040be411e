/* Finds the causes of the findings of a series, and confirms each by a careful run. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CAUSES_H
#define CUFAULT_HARNESS_CAMPAIGN_CAUSES_H

#include "harness/campaign/series.h"

/*
 * Fills in the report's causes, and for a stress shrinks them. `done` is how the trials ended:
 * after a failure or an interruption nothing more is run, and this returns false too.
 */
bool causes_find(struct series *series, bool done, struct error *error);

#endif
