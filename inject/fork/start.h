/* Makes a process that was forked from an origin part of its own run. */
#ifndef CUFAULT_INJECT_FORK_START_H
#define CUFAULT_INJECT_FORK_START_H

#include "common/state/run.h"

/* False if the run has to start afresh, as when its plan bears on what the origin has done. */
bool start_forked_run(struct state_run *run, const struct origin_request *request);

#endif
