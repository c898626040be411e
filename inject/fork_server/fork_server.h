/* Makes a process that was forked from an origin part of its own run. */
#ifndef CUFAULT_INJECT_FORK_SERVER_FORK_SERVER_H
#define CUFAULT_INJECT_FORK_SERVER_FORK_SERVER_H

#include "common/state/run.h"

/* Turns this process into the origin of forked runs; see common/state/origin.h. */

/*
 * Call it before the driver starts. It returns once in each forked run, or else in a process that
 * cannot be an origin.
 */
void fork_server_start(void);

#endif
