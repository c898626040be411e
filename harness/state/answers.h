/*
 * Reads the symbols of each new site, and tells its process which rules apply there. This runs on
 * a thread of its own while the program does, and has the symbolizer to itself.
 */
#ifndef CUFAULT_HARNESS_STATE_ANSWERS_H
#define CUFAULT_HARNESS_STATE_ANSWERS_H

#include <pthread.h>

#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"

struct answers {
    const struct state *state;
    const rule_list *rules;
    struct symbolizer *symbolizer;

    struct table leaders, stacks;
    pthread_t thread;
    _Atomic bool running;
    _Atomic uint64_t time_spent; /* nanoseconds for which the program was kept waiting */
    _Atomic bool busy;
};

/* The caller sets the first three members and zeroes the rest. */
bool answers_start(struct answers *answers, struct error *error);

/* Does nothing if the thread was not started. */
void answers_stop(struct answers *answers);

/* After the thread has stopped. NULL for a site whose process died while asking. */
const struct stack *answers_stack(const struct answers *answers, uint32_t process, uint32_t site);

#endif
