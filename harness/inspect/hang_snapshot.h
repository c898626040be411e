/* Looks at where the threads of a run that hangs are, just before it is killed. */
#ifndef CUFAULT_HARNESS_INSPECT_HANG_SNAPSHOT_H
#define CUFAULT_HARNESS_INSPECT_HANG_SNAPSHOT_H

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/verdict/run.h"

struct thread_snapshot {
    uint32_t process; /* its index */
    bool is_first_thread, is_busy;
    frame_list frames; /* native ones have only a module and an offset */
};

struct hang_snapshot {
    bool was_taken;
    LIST(struct thread_snapshot) threads;
    int refusal; /* the errno with which the system kept some process closed, or 0 */
};

/* It stops each thread for a moment, with ptrace. */
struct hang_snapshot hang_snapshot_take(const struct state *state);

/* Fills in the `waits` of the run's processes. */
void hang_snapshot_explain(const struct hang_snapshot *snapshot, struct symbolizer *symbolizer,
                           struct run *run);

#endif
