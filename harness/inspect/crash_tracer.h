/*
 * Sees where the processes of a faulted run crash or abort.
 *
 * The injector installs no signal handler, so the harness traces each process that uses CUDA, and
 * its ancestors in the run. It stops them only for signals and new threads, and passes every signal
 * on. A thread can only wait for the processes that it traces itself, so each has its own.
 */
#ifndef CUFAULT_HARNESS_INSPECT_CRASH_TRACER_H
#define CUFAULT_HARNESS_INSPECT_CRASH_TRACER_H

#include <pthread.h>

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/util/index.h"
#include "harness/verdict/run.h"

/* Set `state`, give `lock` PTHREAD_MUTEX_INITIALIZER, and zero the rest. */
struct crash_tracer {
    const struct state *state;
    pthread_mutex_t lock; /* It guards the members below. */
    LIST(struct process_tracer *) tracers;
    size_t first_running;
    struct index by_process;
    bool has_stopped;
};

/* Begins to trace the process with this index, unless that was done before. */
void crash_tracer_watch(struct crash_tracer *crashes, uint32_t index);

/* These let go of one process, and of all for good, so that another tracer can take over. */
void crash_tracer_release(struct crash_tracer *crashes, uint32_t index);
void crash_tracer_stop(struct crash_tracer *crashes);

/* After crashes_stop(), this fills in the `crash` of the run's processes. */
void crash_tracer_explain(const struct crash_tracer *crashes, struct symbolizer *symbolizer,
                          struct run *run);

#endif
