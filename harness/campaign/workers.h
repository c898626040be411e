/*
 * Does pieces of work in forked copies of the harness, side by side. Each starts with all that the
 * harness has learnt, and whatever it allocates goes when it ends.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_WORKERS_H
#define CUFAULT_HARNESS_CAMPAIGN_WORKERS_H

#include <sys/types.h>

#include "harness/util/error.h"

enum {
    MAX_WORKERS = 256
};

/* A function of this type runs in the worker. */
typedef bool work(void *task, unsigned slot, const char **result, struct error *error);

struct worker {
    pid_t pid; /* It is 0 in a free slot. */
    int pipe;
    void *task;
};

/* It starts zeroed. */
struct workers {
    struct worker slots[MAX_WORKERS];
    unsigned busy;
};

/* Starts a worker in the lowest free slot. The harness must have no other thread. */
bool workers_start(struct workers *workers, work *function, void *task, struct error *error);

/*
 * Waits a moment for a worker to end, and fails if its work did. `*task` is NULL if none has
 * ended. The caller frees `*result`.
 */
bool workers_collect(struct workers *workers, void **task, char **result, struct error *error);

/* Passes an interruption on to those that are busy. */
void workers_interrupt(const struct workers *workers);

/* Interrupts them, and waits until their runs are gone. */
void workers_stop(struct workers *workers);

#endif
