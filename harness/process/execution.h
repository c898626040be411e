/* The steps of one run of the command, for execute.c. */
#ifndef CUFAULT_HARNESS_PROCESS_EXECUTION_H
#define CUFAULT_HARNESS_PROCESS_EXECUTION_H

#include "harness/census/census.h"
#include "harness/process/capture.h"
#include "harness/process/crashes.h"
#include "harness/process/deadline.h"
#include "harness/process/debugger.h"
#include "harness/process/job.h"
#include "harness/process/service.h"
#include "harness/process/snapshot.h"
#include "harness/state/audit.h"

struct execution {
    const struct job *job;
    struct run *run;
    struct state state;
    struct launch launch;
    struct keeper keeper;
    struct answers answers;
    struct capture out, err;
    struct deadline deadline;
    struct debugger debugger;
    struct service service;
    struct snapshot snapshot;
    struct crashes crashes;
    struct audits audits;

    /* The first are taken on the thread of the answers, and replace those of a running server. */
    LIST(const struct census *) exit_censuses, server_censuses;
    bool is_origin;

    uint64_t idle_since; /* when the command and its last CUDA process ended, or 0 */
    bool command_ended, all_ended, killing, said_waiting;
};

/* Whatever happens next, end with execution_clean_up(). */
struct execution execution_begin(const struct job *job, struct run *run);

/* From the job's origin, if the run is marked as forked. */
bool execution_start(struct execution *execution, struct error *error);

/* Until every process has ended, or an origin is ready. */
bool execution_supervise(struct execution *execution, struct error *error);

/* False for a run that was to be forked, and that its origin could not start. */
bool execution_has_begun(const struct execution *execution);

/* Fills in the run. */
bool execution_conclude(struct execution *execution, struct error *error);

/* Fails if the harness was interrupted. */
bool execution_clean_up(struct execution *execution, struct error *error);

#endif
