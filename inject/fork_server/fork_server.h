/*
 * The fork server saves each run of a sweep the program's start, such as Python's imports.
 *
 * The harness starts the command once and asks for a server. At its first cuInit, before the driver
 * has any state that a fork would break, the process checks for obstacles and freezes a copy of
 * itself. That copy listens on a socket and never returns to the program.
 *
 * For each request it forks a reaper, which forks the run. The run maps its own state at the
 * addresses of the server's, because a library call that is under way may point into those. It
 * takes its own descriptors and environment, and returns into cuInit as if it had just got there.
 */
#ifndef CUFAULT_INJECT_FORK_SERVER_FORK_SERVER_H
#define CUFAULT_INJECT_FORK_SERVER_FORK_SERVER_H

#include "common/state/run.h"

/*
 * Call this before the driver starts. It returns once in each forked run, or else in a process that
 * cannot be a fork server.
 */
void fork_server_start(void);

#endif
