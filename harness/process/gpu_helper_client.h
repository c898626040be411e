/* Starts the GPU helper, which measures the cards and, with `mode: occupy`, fills them. */
#ifndef CUFAULT_HARNESS_PROCESS_GPU_HELPER_CLIENT_H
#define CUFAULT_HARNESS_PROCESS_GPU_HELPER_CLIENT_H

#include <sys/types.h>

#include "common/process/gpu_helper_protocol.h"
#include "harness/plan/plan.h"

struct gpu_helper {
    pid_t pid; /* It is 0 unless the helper stays to occupy the cards. */
    int socket;
    struct survey survey;
};

#define NO_GPU_HELPER ((struct gpu_helper){.socket = -1})

/* Starts the helper and waits for its survey. The helper dies with the calling thread. */
bool gpu_helper_start(struct gpu_helper *gpu_helper, const struct plan *plan,
                      bool needs_free_memory, struct error *error);

/* Enters the surveyed cards in a new run's state. */
void gpu_helper_describe(const struct gpu_helper *gpu_helper, struct state_run *run);

/*
 * Tells the helper to leave free what the run's cap allows, or everything if `run` is NULL. Returns
 * false if the helper has died.
 */
bool gpu_helper_follow_cap(const struct gpu_helper *gpu_helper, struct state_run *run);

/* Ends the helper. When this returns, its memory is free again. */
void gpu_helper_dismiss(struct gpu_helper *gpu_helper);

#endif
