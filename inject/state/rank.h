/*
 * Finds a process's rank in its environment. Launchers run inside each other, and each leaves the
 * outer ones' variables in place, so the variable that was set nearest to the process counts.
 */
#ifndef CUFAULT_INJECT_STATE_RANK_H
#define CUFAULT_INJECT_STATE_RANK_H

#include "common/state/run.h"

/* This is for a new program. `starter` is the entry of the one that started it, or NULL. */
void rank_begin(struct state_process *process, const struct state_process *starter);

/* Follows what the process itself has set since the last look. This is safe in a forked child. */
void rank_update(struct state_process *process);

#endif
