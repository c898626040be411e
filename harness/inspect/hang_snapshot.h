/* Looks at where the threads of a hanging run are, just before the run is killed. */
#ifndef CUFAULT_HARNESS_INSPECT_HANG_SNAPSHOT_H
#define CUFAULT_HARNESS_INSPECT_HANG_SNAPSHOT_H

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/verdict/run.h"

struct thread_snapshot {
    uint32_t process; /* This is its index in the process table. */
    bool is_first_thread, is_busy;
    frame_list frames; /* The native ones have only a module and an offset. */
    frame_list loop;   /* See tight_loop_find(). */
};

struct hang_snapshot {
    const struct state *state; /* It is NULL until the snapshot is taken. */
    bool finds_loops;
    LIST(struct thread_snapshot) threads;
    int refusal; /* It is the errno with which ptrace was refused for some process, or 0. */
};

/*
 * Stops each thread with ptrace, and unwinds it. With `finds_loops` it also follows the busy ones
 * for a moment, after which the run must be killed.
 */
struct hang_snapshot hang_snapshot_take(const struct state *state, bool finds_loops);

/* Fills in the `waits` of the run's processes. */
void hang_snapshot_explain(const struct hang_snapshot *snapshot, struct symbolizer *symbolizer,
                           struct run *run);

#endif
