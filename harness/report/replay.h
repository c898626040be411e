/* Writes the plan that repeats a run's faults: by process, site and occurrence. */
#ifndef CUFAULT_HARNESS_REPORT_REPLAY_H
#define CUFAULT_HARNESS_REPORT_REPLAY_H

#include "harness/verdict/verdict.h"

/* A plan that fails the same calls again, with every option that was in effect. */
const char *replay_plan_text(const struct evidence *evidence);

/* Calls that were failed in a row. */
struct fault_span {
    size_t rule;
    struct span span;
    uint64_t at; /* by the run's fault clock */
};

typedef LIST(struct fault_span) fault_span_list;

struct named_faults {
    const char *rules; /* a YAML list of rules, with no triggers; NULL if they cannot be named */
    fault_span_list spans; /* earliest first */
};

/* What the rules failed, in a form from which any part can be replayed. */
struct named_faults replay_name_faults(const struct evidence *evidence);

#endif
