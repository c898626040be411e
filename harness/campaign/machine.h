/* Measures the host's processors and memory: what cufault may use, and what a run has taken. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_MACHINE_H
#define CUFAULT_HARNESS_CAMPAIGN_MACHINE_H

#include <stdint.h>

struct machine {
    unsigned processors;  /* Both the affinity and the cgroups' quotas allow so many. */
    uint64_t free_memory; /* Both the host and the cgroups' limits have so much to spare. */
};

/* `root` is "" for this machine, or else a folder that stands for its / in a test. */
struct machine machine_measure(const char *root);

/* What the harness's children and their descendants have taken, as far as they have ended. */
struct host_usage {
    uint64_t processor_time;  /* It is in nanoseconds. */
    uint64_t largest_process; /* The highest resident memory of any one of them. */
};

struct host_usage machine_usage_of_children(void);

#endif
