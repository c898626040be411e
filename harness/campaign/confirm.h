/* Turns the findings of a sweep or a stress into defects, and confirms each by an isolated run. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CONFIRM_H
#define CUFAULT_HARNESS_CAMPAIGN_CONFIRM_H

#include "harness/campaign/multi_run.h"

/*
 * Fills in the report's defects, and for a stress shrinks them. `done` is how the trials ended.
 * After a failure or an interruption nothing more is run, and this returns false too.
 */
bool confirm_defects(struct multi_run *multi_run, bool done, struct error *error);

#endif
