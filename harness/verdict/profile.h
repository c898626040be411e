/* Describes a run's use of memory, without judging it. */
#ifndef CUFAULT_HARNESS_VERDICT_PROFILE_H
#define CUFAULT_HARNESS_VERDICT_PROFILE_H

#include "harness/verdict/verdict.h"

/* Memory that a site held at its peak, and gave back while the program went on. */
struct transient {
    const struct process *process;
    const struct site *site; /* It is NULL if there was none. */
    uint64_t bytes, lifetime;
};

struct exit_balance {
    uint64_t live, caches, libraries;
};

struct transient largest_transient(const struct run *run);

/* `class` is CLASS_ALLOC or CLASS_PINNED. */
struct exit_balance balance_at_exit(const struct run *run, enum call_class class);

bool host_growth_is_known(const struct process *process);

/* What the first iterations added to resident memory, beyond CUDA's start. */
uint64_t host_warm_up(const struct process *process);

/* Adds notes on the largest transient and on host memory, if the plan asks for them. */
void note_profile(const struct evidence *evidence, struct verdict *verdict);

#endif
