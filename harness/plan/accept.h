/* A plan's `accept`: findings that are known, and do not fail a run. */
#ifndef CUFAULT_HARNESS_PLAN_ACCEPT_H
#define CUFAULT_HARNESS_PLAN_ACCEPT_H

#include "harness/plan/expect.h"

struct acceptance {
    const struct node *node;
    const char *kind, *reason;
    bool is_shared; /* by the cases of a suite, so that only the suite can tell if it is unused */

    /* Each is empty, or NULL, for any. */
    text_list inside;
    pattern_list messages;
    const char *process;
    unsigned outcomes; /* a bit for each */
    uint64_t max_bytes;
};

typedef LIST(struct acceptance) acceptance_list;

/* Ends with NULL. */
extern const char *const finding_kinds[];

/* Appends to the list. */
bool read_accept(struct field field, acceptance_list *list);

#endif
