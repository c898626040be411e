/* Starts a run's keeper (see common/process/keeper.h), and talks to it. */
#ifndef CUFAULT_HARNESS_PROCESS_LAUNCH_H
#define CUFAULT_HARNESS_PROCESS_LAUNCH_H

#include "common/process/keeper.h"
#include "harness/state/state.h"

struct launch {
    const char *const *command;
    const char *const *environment;
    int streams[3]; /* become standard input, output and error */
    const struct state *state;
    int heeded_signal; /* even if the harness was started to ignore it; or 0 */
};

struct keeper {
    pid_t pid;  /* 0 for one that an origin forked */
    int socket; /* readable when there is a message */
};

/* Starts the keeper and the command. The harness must have no other thread yet. */
bool keeper_start(struct keeper *keeper, const struct launch *launch, struct error *error);

struct keeper_message keeper_receive(const struct keeper *keeper);

/* Fails for news that `program` could not be started, or that the keeper is gone. */
bool keeper_check(struct keeper_message message, const char *program, struct error *error);

/* Has every process of the run killed. KEEPER_ALL_ENDED follows. */
void keeper_kill_all(const struct keeper *keeper);

/* In the place of a keeper that was killed: kills the groups of those that map the state. */
void keeper_kill_strays(const struct state *state);

/*
 * Ends the run if it is still going, removes its state and waits for the keeper. False if that was
 * killed, and may have left processes. Those of a forked run fall to its origin's keeper.
 */
bool keeper_dismiss(struct keeper *keeper);

#endif
