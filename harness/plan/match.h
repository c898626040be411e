/* The filters of a rule that depend only on the site and the process. */
#ifndef CUFAULT_HARNESS_PLAN_MATCH_H
#define CUFAULT_HARNESS_PLAN_MATCH_H

#include "harness/plan/rule.h"
#include "harness/symbols/stack.h"

struct candidate {
    enum call_id call;
    enum call_id enclosing; /* as in a site record */
    enum call_class class;
    const struct stack *stack;
    const char *process, *called_as;
    unsigned ordinal;
    int rank;
};

bool rule_applies(const struct rule *rule, const struct candidate *candidate);

#endif
