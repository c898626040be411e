/* Runs the command once under the injector, and returns what happened. */
#ifndef CUFAULT_HARNESS_PROCESS_EXECUTE_H
#define CUFAULT_HARNESS_PROCESS_EXECUTE_H

#include "harness/process/job.h"
#include "harness/verdict/run.h"

/* Whether or not it succeeds, no process of the run is left when it returns. */
bool execute(const struct job *job, struct run *run, struct error *error);

/*
 * Runs the command up to its first cuInit, and keeps it there. If it cannot be an origin,
 * it runs to its end, and `*refusal` says why, with the program as "it".
 */
bool execute_as_origin(const struct job *job, struct origin *origin, const char **refusal,
                       struct error *error);

#endif
