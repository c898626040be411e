/* Gives each forked run descriptors of its own: a fork alone would leave their offsets shared. */
#ifndef CUFAULT_INJECT_FORK_SERVER_DESCRIPTORS_H
#define CUFAULT_INJECT_FORK_SERVER_DESCRIPTORS_H

#include <stdbool.h>

/* Refuses, as an obstacle, what cannot be copied. */
bool descriptors_check(void);

/* The same in the origin, which has no other threads; it remembers them. */
bool descriptors_survey(void);

/* In a forked run. It closes `streams`. */
bool descriptors_renew(const int streams[3]);

/* Once the run has begun, this enters the files that it can write into its own undo log. */
void descriptors_protect(void);

#endif
