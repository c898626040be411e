/* Tells one build of a program from another, by the files that have a frame on a run's stacks. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_FINGERPRINT_H
#define CUFAULT_HARNESS_CAMPAIGN_FINGERPRINT_H

#include "harness/verdict/run.h"

/*
 * Returns a hash of every such file's size and date. That is quick, but only holds on one machine.
 */
const char *fingerprint_dates(const struct run *run);

/* Returns "HASH NAME" for the contents of each such file that is the program's own. */
text_list fingerprint_files(const struct run *run);

#endif
