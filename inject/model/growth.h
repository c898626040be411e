/* Follows an amount from one iteration to the next. Pure. */
#ifndef CUFAULT_INJECT_MODEL_GROWTH_H
#define CUFAULT_INJECT_MODEL_GROWTH_H

#include "common/state/journal.h"

struct growth_sample {
    struct amount live;
    uint64_t calls, failures; /* so far */
    bool by_count;            /* for handles, which may or may not hold memory */
};

/* At the end of an iteration, counted from 1. */
void growth_sample(struct growth *growth, uint64_t iteration, struct growth_sample sample);

#endif
