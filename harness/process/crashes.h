/*
 * Sees where the processes of a faulted run crash or abort.
 *
 * The injector installs no signal handler, so the harness traces each process that uses CUDA, and
 * its ancestors in the run. It stops them only for signals and new threads, and passes every signal
 * on. A thread can only wait for the processes that it traces itself, so each has its own.
 */
#ifndef CUFAULT_HARNESS_PROCESS_CRASHES_H
#define CUFAULT_HARNESS_PROCESS_CRASHES_H

#include <pthread.h>

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/util/index.h"
#include "harness/verdict/run.h"

/* Set `state`, give `lock` PTHREAD_MUTEX_INITIALIZER, and zero the rest. */
struct crashes {
    const struct state *state;
    pthread_mutex_t lock; /* It guards the members below. */
    LIST(struct tracer *) tracers;
    size_t first_running;
    struct index by_process;
    bool has_stopped;
};

/* Begins to trace the process with this index, unless that was done before. */
void crashes_watch(struct crashes *crashes, uint32_t index);

/* These let go of one process, and of all for good, so that another tracer can take over. */
void crashes_release(struct crashes *crashes, uint32_t index);
void crashes_stop(struct crashes *crashes);

/* After crashes_stop(), this fills in the `crash` of the run's processes. */
void crashes_explain(const struct crashes *crashes, struct symbolizer *symbolizer, struct run *run);

#endif
