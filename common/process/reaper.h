/*
 * The reaper is a process between the harness and the command, which sees to it that nothing of a
 * run survives. It adopts the run's orphans. When its socket to the harness closes, however the
 * harness has ended, it kills them all and removes the run state.
 */
#ifndef CUFAULT_COMMON_PROCESS_REAPER_H
#define CUFAULT_COMMON_PROCESS_REAPER_H

#include <sys/types.h>

#include "common/state/run.h"

enum reaper_message_type {
    REAPER_CANNOT_START,  /* the value is an errno */
    REAPER_COMMAND_ENDED, /* the value is a wait status */
    REAPER_ALL_ENDED,     /* the value is 1 if the run file was found cut short */
};

struct reaper_message {
    enum reaper_message_type type;
    int value;
};

void reaper_tell(int socket, enum reaper_message_type type, int value);

/*
 * Makes the calling process a reaper, and forks the command's. It returns false in that child, with
 * the caller's signal settings. It returns true in the reaper, once the run and its state are gone.
 * Any byte from the harness has every process of the run killed.
 */
bool reaper_fork(int socket, struct state_run *run, const char *folder);

#endif
