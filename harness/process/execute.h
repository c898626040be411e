/* Runs the command once under the injector, and returns what happened. */
#ifndef CUFAULT_HARNESS_PROCESS_EXECUTE_H
#define CUFAULT_HARNESS_PROCESS_EXECUTE_H

#include "harness/plan/plan.h"
#include "harness/process/fork_client.h"
#include "harness/process/input.h"
#include "harness/process/tenant.h"
#include "harness/symbols/symbolizer.h"
#include "harness/verdict/run.h"

struct job {
    const char *const *command; /* ends with NULL */
    const struct plan *plan;
    bool with_faults;
    bool quiet;                  /* the output only goes to the logs */
    uint64_t timeout;            /* nanoseconds; 0 for none */
    uint64_t disturbance;        /* As in the run state. */
    uint64_t loop_timeout;       /* a shorter one for a run that keeps failing calls, or 0 */
    const char *devices;         /* for CUDA_VISIBLE_DEVICES; NULL to leave that alone */
    const struct origin *origin; /* to fork the run from, where its plan allows; may be NULL */
    bool with_debugger, is_beside_others;
    bool takes_census;          /* Its leaks are judged by what the program still points to. */
    const struct run *baseline; /* It is NULL for the baseline itself, and where there is none. */
    uint64_t compared_output;   /* The most bytes of standard output that are kept to compare. */
    const char *undo_folder;    /* For its undo log. NULL if its files are not followed. */
    const char *log_prefix;     /* a path, to which .stdout and .stderr are added */
    struct input *input;
    struct symbolizer *symbolizer;
    const struct tenant *tenant;
};

/* Whether or not it succeeds, no process of the run is left when it returns. */
bool execute(const struct job *job, struct run *run, struct error *error);

/*
 * Runs the command up to its first cuInit, and keeps it there. If it cannot be an origin,
 * it runs to its end, and `*refusal` says why, with the program as "it".
 */
bool execute_as_origin(const struct job *job, struct origin *origin, const char **refusal,
                       struct error *error);

#endif
