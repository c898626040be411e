/* Says where the processes of a run that hangs have got to. */
#ifndef CUFAULT_HARNESS_VERDICT_HANG_PLACES_H
#define CUFAULT_HARNESS_VERDICT_HANG_PLACES_H

#include "harness/verdict/verdict.h"

/* Adds to the finding where each process waited, and which had ended. */
void hang_places_add(const struct run *run, struct finding *finding, struct verdict *verdict);

#endif
