/* Starts the process that measures the cards and, with `mode: occupy`, fills them. */
#ifndef CUFAULT_HARNESS_PROCESS_TENANT_H
#define CUFAULT_HARNESS_PROCESS_TENANT_H

#include <sys/types.h>

#include "common/process/tenant.h"
#include "harness/plan/plan.h"

struct tenant {
    pid_t pid; /* 0 unless it stays, to occupy */
    int socket;
    struct survey survey;
};

#define NO_TENANT ((struct tenant){.socket = -1})

/* Waits for the survey. The tenant dies with the calling thread. */
bool tenant_start(struct tenant *tenant, const struct plan *plan, bool needs_free_memory,
                  struct error *error);

/* Enters the surveyed cards in a new run's state. */
void tenant_describe(const struct tenant *tenant, struct state_run *run);

/* Has it leave what the run's cap allows, or with NULL everything. False if it has died. */
bool tenant_follow_cap(const struct tenant *tenant, struct state_run *run);

/* When this returns, its memory is free again. */
void tenant_dismiss(struct tenant *tenant);

#endif
