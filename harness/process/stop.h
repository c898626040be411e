/* Sends a server the signal that stops it. */
#ifndef CUFAULT_HARNESS_PROCESS_STOP_H
#define CUFAULT_HARNESS_PROCESS_STOP_H

#include "harness/state/state.h"

/* Every process gets it once, as from a service manager, and is marked as asked to stop. */
void stop_processes(const struct state *state, int signal);

#endif
