/*
 * Sees where the processes of a faulted run crash or abort.
 *
 * The injector installs no signal handler, so the harness traces each process that uses CUDA, and
 * its ancestors in the run. It stops them only for signals, new threads and exits, and passes every
 * signal on. A thread can only wait for the processes that it traces itself, so each traced process
 * gets a thread of its own.
 */
#ifndef CUFAULT_HARNESS_INSPECT_CRASH_TRACER_H
#define CUFAULT_HARNESS_INSPECT_CRASH_TRACER_H

#include <pthread.h>

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/util/int_map.h"
#include "harness/verdict/run.h"

/* Set `state`, give `lock` PTHREAD_MUTEX_INITIALIZER, and zero the rest. */
struct crash_tracer {
    const struct state *state;
    pthread_mutex_t lock; /* It guards the members below. */
    LIST(struct process_tracer *) tracers;
    size_t first_running;
    struct int_map by_process;
    bool has_stopped;
};

/* Begins to trace the process with this index, unless that was done before. */
void crash_tracer_watch(struct crash_tracer *crashes, uint32_t index);

/*
 * The first lets go of one process, so that another tracer can take over. The second lets go of
 * all, and no more are traced after it.
 */
void crash_tracer_release(struct crash_tracer *crashes, uint32_t index);
void crash_tracer_stop(struct crash_tracer *crashes);

/* Fills in the `crash` of the run's processes. Call crash_tracer_stop() first. */
void crash_tracer_explain(const struct crash_tracer *crashes, struct symbolizer *symbolizer,
                          struct run *run);

#endif
