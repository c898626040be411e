/* Follows an amount from one iteration to the next. Pure. */
#ifndef CUFAULT_INJECT_MODEL_GROWTH_H
#define CUFAULT_INJECT_MODEL_GROWTH_H

#include "common/state/journal.h"

/* Takes what is live at the end of an iteration, counted from 1. Handles go by their count. */
void growth_sample(struct growth *growth, uint64_t iteration, struct amount live);

#endif
