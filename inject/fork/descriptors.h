/* Gives each forked run descriptors of its own: a fork alone would leave their offsets shared. */
#ifndef CUFAULT_INJECT_FORK_DESCRIPTORS_H
#define CUFAULT_INJECT_FORK_DESCRIPTORS_H

#include <stdbool.h>

/* In the origin. It refuses, as an obstacle, what cannot be copied. */
bool descriptors_survey(void);

/* In a forked run. It closes `streams`. */
bool descriptors_renew(const int streams[3]);

#endif
