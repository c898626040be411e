/* Starts a command under a reaper, and talks to that. common/process/reaper.h describes it. */
#ifndef CUFAULT_HARNESS_PROCESS_LAUNCH_H
#define CUFAULT_HARNESS_PROCESS_LAUNCH_H

#include "common/process/reaper.h"
#include "harness/state/state.h"

struct launch {
    const char *const *command;
    const char *const *environment;
    int streams[3]; /* They become standard input, output and error. */
    const struct state *state;
    /* The command gets this signal even if the harness ignores it. It may be 0. */
    int heeded_signal;
};

struct reaper {
    pid_t pid;  /* It is 0 for a reaper that a fork server has forked. */
    int socket; /* It is readable when there is a message. */
};

/* Starts the reaper and the command. The harness must have no other thread yet. */
bool reaper_start(struct reaper *reaper, const struct launch *launch, struct error *error);

/* Takes the next message. It fails if `program` could not be started, or the reaper is gone. */
bool reaper_receive(const struct reaper *reaper, const char *program,
                    struct reaper_message *message, struct error *error);

/* Has every process of the run killed. The message REAPER_ALL_ENDED follows. */
void reaper_kill_all(const struct reaper *reaper);

/*
 * Ends the run if it is still going, has its state removed, and waits for the reaper. If that was
 * killed, this kills the processes that map the state, and returns false. Those of a forked run are
 * adopted by the fork server's reaper.
 */
bool reaper_dismiss(struct reaper *reaper, const struct state *state);

#endif
