/* The faults of a run, in the order in which they began. */
#ifndef CUFAULT_HARNESS_VERDICT_FAULTS_H
#define CUFAULT_HARNESS_VERDICT_FAULTS_H

#include "harness/verdict/run.h"

/* A site at which at least one call was failed. */
struct fault {
    const struct process *process;
    const struct site *site;
    const struct site_faults *fired; /* its faults or its refusals */
};

typedef LIST(struct fault) fault_list;

fault_list run_faults(const struct run *run);

bool fault_is_refusal(const struct fault *fault);

/* "rule", or the plan's key behind a refusal. */
const char *fault_cause(const struct fault *fault);

/* NULL if the records are damaged. */
const struct status *fault_status(const struct fault *fault);

/* What the library call around the fault returned: NULL for success, or for an unlisted status. */
const struct status *fault_surfaced_as(const struct fault *fault);

/* True if the fault hit inside a hooked library call, which then returned. */
bool fault_surfaced(const struct fault *fault);

/* "cudaMalloc(64 MiB)", "the context for cudaSetDevice" */
const char *fault_call_text(const struct site *site, uint64_t size);

#endif
