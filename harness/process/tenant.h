/* Starts the GPU helper, which measures the cards and, with `mode: occupy`, fills them. */
#ifndef CUFAULT_HARNESS_PROCESS_TENANT_H
#define CUFAULT_HARNESS_PROCESS_TENANT_H

#include <sys/types.h>

#include "common/process/tenant.h"
#include "harness/plan/plan.h"

struct tenant {
    pid_t pid; /* It is 0 unless the helper stays to occupy the cards. */
    int socket;
    struct survey survey;
};

#define NO_TENANT ((struct tenant){.socket = -1})

/* Starts the helper and waits for its survey. The helper dies with the calling thread. */
bool tenant_start(struct tenant *tenant, const struct plan *plan, bool needs_free_memory,
                  struct error *error);

/* Enters the surveyed cards in a new run's state. */
void tenant_describe(const struct tenant *tenant, struct state_run *run);

/*
 * Tells the helper to leave free what the run's cap allows, or everything if `run` is NULL. Returns
 * false if the helper has died.
 */
bool tenant_follow_cap(const struct tenant *tenant, struct state_run *run);

/* Ends the helper. When this returns, its memory is free again. */
void tenant_dismiss(struct tenant *tenant);

#endif
