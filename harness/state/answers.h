/*
 * Reads the symbols of each new site, and tells its process which rules apply there. This runs on
 * a thread of its own while the program does, and has the symbolizer to itself. It also looks at
 * shortages, and passes changes of the cap on.
 */
#ifndef CUFAULT_HARNESS_STATE_ANSWERS_H
#define CUFAULT_HARNESS_STATE_ANSWERS_H

#include <pthread.h>

#include "harness/state/known_sites.h"
#include "harness/state/state.h"
#include "harness/symbols/symbolizer.h"
#include "harness/verdict/run.h"

struct answers {
    const struct state *state;
    const rule_list *rules;
    struct symbolizer *symbolizer;
    const struct plan *plan;

    /* These are called on the thread. The last two may be NULL. */
    void (*follow_cap)(void *owner);
    void (*meet_process)(void *owner, uint32_t index); /* Before each answer to that process. */
    void (*see_exit)(void *owner, uint32_t index, uint32_t questions);
    void *owner;

    struct known_sites sites; /* to be read on the thread, or after it has stopped */
    struct table leaders, shortages, armed_rules;
    _Atomic bool met_damage; /* a question made no sense */
    pthread_t thread;
    _Atomic bool running;
    _Atomic uint64_t time_spent; /* nanoseconds for which the program was kept waiting */
    _Atomic bool busy;
};

/* The caller sets the members up to `owner` and zeroes the rest. */
bool answers_start(struct answers *answers, struct error *error);

/* What the thread does each time that a process rings. */
void answers_give(struct answers *answers);

/* Does nothing if the thread was not started. */
void answers_stop(struct answers *answers);

/* On the thread, or after it has stopped. NULL for a record whose process died while asking. */
const struct shortage *answers_shortage(const struct answers *answers, uint32_t process,
                                        uint32_t record);

#endif
