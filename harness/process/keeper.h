/*
 * The keeper: a process between the harness and the command, which sees to it that nothing of a run
 * survives. It adopts the run's orphans, and when its socket to the harness closes, however the
 * harness ended, it kills them all and removes the run state.
 */
#ifndef CUFAULT_HARNESS_PROCESS_KEEPER_H
#define CUFAULT_HARNESS_PROCESS_KEEPER_H

#include <sys/types.h>

#include "harness/state/state.h"

struct launch {
    const char *const *command;
    const char *const *environment;
    int streams[3]; /* become standard input, output and error */
    const struct state *state;
};

enum keeper_news {
    KEEPER_CANNOT_START,  /* the value is an errno */
    KEEPER_COMMAND_ENDED, /* the value is a wait status */
    KEEPER_ALL_ENDED,
    KEEPER_LOST,
};

struct keeper_message {
    enum keeper_news news;
    int value;
};

struct keeper {
    pid_t pid;
    int socket; /* readable when there is a message */
};

/* Starts the keeper and the command. The harness must have no other thread yet. */
bool keeper_start(struct keeper *keeper, const struct launch *launch, struct error *error);

struct keeper_message keeper_receive(const struct keeper *keeper);

/* Has every process of the run killed. KEEPER_ALL_ENDED follows. */
void keeper_kill_all(const struct keeper *keeper);

/* Ends the run if it is still going, removes its state and waits for the keeper. */
void keeper_dismiss(struct keeper *keeper);

#endif
