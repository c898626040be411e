/* How much a plan or a suite holds, and the limits on that. */
#ifndef CUFAULT_HARNESS_PLAN_EXTENT_H
#define CUFAULT_HARNESS_PLAN_EXTENT_H

#include "harness/util/error.h"

enum {
    MAX_DEPTH = 16,
    MAX_VALUES = 200000,
    MAX_BYTES = 16 << 20,
};

/* What is used in several places counts in each. */
struct extent {
    size_t values, bytes;
    int depth;
};

/* Fails at `place` once a limit is passed. `repeats` names what the message says is counted. */
bool extent_grow(struct extent *extent, struct extent more, const char *place, const char *repeats,
                 struct error *error);

#endif
