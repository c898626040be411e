/*
 * The harness's side of the fork server, which spares each run the program's start-up.
 *
 * 1. The harness marks a run as wanted for a fork server, and starts the command as usual.
 * 2. At the first cuInit, before the driver starts, the injector stops the program and listens on a
 *    socket in the run's folder. The harness keeps that process, its state and its output so far.
 * 3. For each later run, the harness creates a new state and connects to the socket. It sends the
 *    state's folder, the environment variables that differ, and the three standard streams.
 * 4. The server forks a reaper, which forks the run. The connection becomes that reaper's socket,
 *    so from here on the run is supervised like any other.
 *
 * The run is given the server's output as its beginning, and skips the input that the server has
 * read. If the fork fails, or the plan bears on what the server had done already, the new state is
 * never marked as begun, and execute() starts the command afresh.
 */
#ifndef CUFAULT_HARNESS_PROCESS_FORK_CLIENT_H
#define CUFAULT_HARNESS_PROCESS_FORK_CLIENT_H

#include "harness/process/launch.h"
#include "harness/verdict/run.h"

struct fork_server {
    struct state state;
    struct reaper reaper;
    const char *const *environment;

    uint64_t started_at, stopped_at; /* They are by the real-time clock, as files' times are. */

    /* These say what the process had done before it stopped. */
    struct output out, err;
    off_t input_consumed;
    int lost_threads;
};

/* Tells the injector to stop the command at its first cuInit. Call this before it starts. */
void fork_server_ask_for(const struct launch *launch);

/*
 * Has the server fork a run, and connects to that run's reaper. It fails if the server has gone. A
 * run that goes beside others is kept from removing the files that the server has made.
 */
bool fork_server_fork(const struct fork_server *fork_server, struct reaper *reaper,
                      const struct launch *launch, bool is_beside_others);

/* Ends the server and removes its state. The runs that were forked from it must have ended. */
void fork_server_dismiss(struct fork_server *fork_server);

#endif
