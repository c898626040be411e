/* Gives each forked run descriptors of its own: a fork alone would leave their offsets shared. */
#ifndef CUFAULT_INJECT_FORK_SERVER_DESCRIPTORS_H
#define CUFAULT_INJECT_FORK_SERVER_DESCRIPTORS_H

#include <stdbool.h>

/* Returns false, and tells the harness why, if a descriptor is open that cannot be copied. */
bool descriptors_check(void);

/* Checks again in the fork server, which has no other threads, and remembers the descriptors. */
bool descriptors_survey(void);

/* Gives a forked run its own copies, and these standard streams. It closes `streams`. */
bool descriptors_renew(const int streams[3]);

/* Once the run has begun, this enters the files that it can write into its own undo log. */
void descriptors_protect(void);

#endif
