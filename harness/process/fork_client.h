/* The harness's side of an origin (see common/state/origin.h): what it has done, and asking it to
 * fork. */
#ifndef CUFAULT_HARNESS_PROCESS_FORK_CLIENT_H
#define CUFAULT_HARNESS_PROCESS_FORK_CLIENT_H

#include "harness/process/launch.h"
#include "harness/verdict/run.h"

struct origin {
    struct state state;
    struct keeper keeper;
    const char *const *environment;

    uint64_t started_at, stopped_at; /* by the real-time clock */

    /* Before it stopped. */
    struct output out, err;
    off_t input_consumed;
    int lost_threads;
};

/* Before the command starts: has it stop at its first cuInit. */
void origin_ask_for(const struct launch *launch);

/*
 * In place of keeper_start(). False if the origin has gone. A run that goes beside others must not
 * remove the files that the origin has made.
 */
bool origin_fork(const struct origin *origin, struct keeper *keeper, const struct launch *launch,
                 bool is_beside_others);

/* The runs that were forked from it must have ended. */
void origin_dismiss(struct origin *origin);

#endif
