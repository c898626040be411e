/* Groups the runs of a squeeze into ranges of caps under which the same thing happens. */
#ifndef CUFAULT_HARNESS_VERDICT_RANGES_H
#define CUFAULT_HARNESS_VERDICT_RANGES_H

#include "harness/verdict/verdict.h"

struct step {
    uint64_t cap;
    const struct verdict *verdict;
    const char *message;        /* the program's error; may be NULL */
    const struct site *refused; /* the first call that was, or NULL */
};

typedef LIST(struct step) step_list;

struct range {
    size_t first, last; /* steps */
    bool above_a_pass;  /* it fails, and a smaller cap passes */
};

/* A cap passes if the program recovers with no finding. */
struct ranges {
    LIST(struct range) list;
    uint64_t smallest_pass; /* 0 if none passed */
    uint64_t smallest_safe; /* with only passes above it; or 0 */
};

/* The steps are in falling order. */
struct ranges ranges_of(const step_list *steps);

#endif
