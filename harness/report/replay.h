/* Writes the plan that repeats a run's faults: by process, site and occurrence. */
#ifndef CUFAULT_HARNESS_REPORT_REPLAY_H
#define CUFAULT_HARNESS_REPORT_REPLAY_H

#include "harness/verdict/verdict.h"

/* Returns a plan that fails the same calls again, with every option that was in effect. */
const char *replay_plan_text(const struct evidence *evidence);

/* Calls that were failed in a row at one site. */
struct fault_span {
    size_t rule;
    struct span span;
    uint64_t at; /* When it began, by the run's fault clock. */
};

typedef LIST(struct fault_span) fault_span_list;

struct named_faults {
    const char *rules; /* A YAML list of rules with no triggers, or NULL if they cannot be named. */
    fault_span_list spans; /* The earliest comes first. */
};

/* Returns what the rules failed, in a form from which any part can be replayed. */
struct named_faults replay_name_faults(const struct evidence *evidence);

#endif
