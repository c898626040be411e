/* A plan's `accept`: findings that are known, and do not fail a run. */
#ifndef CUFAULT_HARNESS_PLAN_ACCEPT_H
#define CUFAULT_HARNESS_PLAN_ACCEPT_H

#include "harness/plan/finding_kinds.h"

struct acceptance {
    const struct node *node;
    enum finding_kind kind;
    const char *reason;
    /* The cases of a suite share the entry, so only the suite can tell if it is unused. */
    bool is_shared;

    /* These narrow the entry. One that is empty or NULL matches any finding. */
    text_list inside;
    pattern_list messages;
    const char *process;
    unsigned outcomes; /* It has a bit for each outcome. */
    uint64_t max_bytes;
};

typedef LIST(struct acceptance) acceptance_list;

/* Appends the entries to the list. */
bool read_accept(struct field field, acceptance_list *list);

#endif
