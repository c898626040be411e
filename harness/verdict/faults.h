/* The faults of a run, in the order in which they began. */
#ifndef CUFAULT_HARNESS_VERDICT_FAULTS_H
#define CUFAULT_HARNESS_VERDICT_FAULTS_H

#include "harness/verdict/run.h"

/* A site at which at least one call was failed. */
struct fault {
    const struct process *process;
    const struct site *site;
};

typedef LIST(struct fault) fault_list;

fault_list run_faults(const struct run *run);

#endif
