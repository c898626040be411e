/* Runs the command once under the injector, and returns what happened. */
#ifndef CUFAULT_HARNESS_PROCESS_EXECUTE_H
#define CUFAULT_HARNESS_PROCESS_EXECUTE_H

#include "harness/plan/plan.h"
#include "harness/process/input.h"
#include "harness/process/tenant.h"
#include "harness/symbols/symbolizer.h"
#include "harness/verdict/run.h"

struct job {
    const char *const *command; /* ends with NULL */
    const struct plan *plan;
    bool with_faults;
    bool quiet;             /* the output only goes to the logs */
    uint64_t timeout;       /* nanoseconds; 0 for none */
    const char *log_prefix; /* a path, to which .stdout and .stderr are added */
    struct input *input;
    struct symbolizer *symbolizer;
    const struct tenant *tenant;
};

/* Whether or not it succeeds, no process of the run is left when it returns. */
bool execute(const struct job *job, struct run *run, struct error *error);

#endif
