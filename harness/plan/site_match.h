/* Matches a site against a plan: which rules apply to it, and whether it fills a pool. */
#ifndef CUFAULT_HARNESS_PLAN_SITE_MATCH_H
#define CUFAULT_HARNESS_PLAN_SITE_MATCH_H

#include "harness/plan/plan.h"
#include "harness/symbols/stack.h"

/* What a rule's filters need to know of a site and its process. */
struct candidate_site {
    enum call_id call;
    enum call_id library_call; /* the library call that made this one, or CALL_COUNT */
    enum call_class class;
    const struct stack *stack;
    const char *process, *called_as;
    unsigned ordinal;
    int rank;
};

bool rule_applies(const struct rule *rule, const struct candidate_site *candidate);

/* Notes in the stack whether its call fills a pool, whose blocks are not judged. */
void pools_attribute(const struct plan *plan, enum call_class class, struct stack *stack);

#endif
