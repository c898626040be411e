/* Sets apart what is not the program's to free: caches, and what NVIDIA's code keeps. */
#ifndef CUFAULT_HARNESS_VERDICT_HOLDERS_H
#define CUFAULT_HARNESS_VERDICT_HOLDERS_H

#include "harness/verdict/verdict.h"

/* True if what the site leaves is the program's own. */
bool site_is_judged(const struct site *site);

/* Adds a note for each cache or library that holds something at exit. */
void note_holders(const struct evidence *evidence, struct verdict *verdict);

#endif
