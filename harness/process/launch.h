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

struct reaper_message reaper_receive(const struct reaper *reaper);

/* Fails if the message says that `program` could not be started, or that the reaper is gone. */
bool reaper_check(struct reaper_message message, const char *program, struct error *error);

/* Has every process of the run killed. The message REAPER_ALL_ENDED follows. */
void reaper_kill_all(const struct reaper *reaper);

/*
 * Does the work of a reaper that was killed: kills the group of each process that maps the state.
 */
void reaper_kill_strays(const struct state *state);

/*
 * Ends the run if it is still going, has its state removed, and waits for the reaper. Returns false
 * if the reaper was killed, and so may have left processes behind. Those of a forked run are
 * adopted by the fork server's reaper.
 */
bool reaper_dismiss(struct reaper *reaper);

#endif
