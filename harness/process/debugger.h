/* Attaches gdb to the process that meets a run's first fault, for --gdb. */
#ifndef CUFAULT_HARNESS_PROCESS_DEBUGGER_H
#define CUFAULT_HARNESS_PROCESS_DEBUGGER_H

#include <signal.h>

#include "harness/state/state.h"

struct debugger {
    pid_t pid; /* It is 0 unless gdb is running. */
    bool has_started;
    struct sigaction on_interrupt; /* SIGINT's action is saved here while gdb gets Ctrl-C. */
};

/* Fails if gdb is not installed. Call this before anything is run. */
bool debugger_check(struct error *error);

/* Call this on each turn of the main loop. It returns true while gdb is running. */
bool debugger_follow(struct debugger *debugger, struct state_run *run);

/* Waits for the user to leave gdb, unless the harness was interrupted. */
void debugger_finish(struct debugger *debugger);

#endif
