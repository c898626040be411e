/* A job is all that one run of the command is started with. */
#ifndef CUFAULT_HARNESS_PROCESS_JOB_H
#define CUFAULT_HARNESS_PROCESS_JOB_H

#include "harness/process/fork_client.h"
#include "harness/process/gpu_helper_client.h"
#include "harness/process/input.h"
#include "harness/state/site_catalog.h"

struct job {
    const char *const *command; /* It ends with NULL. */
    const struct plan *plan;
    bool with_faults;
    /* In this run with no faults, the rules count the calls that they match. */
    bool counts_matches;
    bool quiet;                                 /* The output goes only to the logs. */
    uint64_t timeout;                           /* It is in nanoseconds, and 0 means none. */
    uint64_t disturbance, extra_hold, reprieve; /* They are copied to the run state's plan. */
    /* A run that keeps failing calls gets this shorter one, and so may an idle one. 0 is none. */
    uint64_t loop_timeout;
    const char *devices; /* It replaces CUDA_VISIBLE_DEVICES, unless it is NULL. */
    /* The run is forked from it if possible. It may be NULL. */
    const struct fork_server *fork_server;
    bool with_debugger, is_beside_others;
    /* A server may stay healthy while new faults keep failing its requests. */
    bool excuses_refusals;
    bool holds_host, keeps_order; /* They are copied to the plan in the run state. */
    bool searches_pointers;       /* Leaks are judged by what the program still points to. */
    const struct run *baseline;   /* It is NULL for the baseline itself, and where there is none. */
    uint64_t compared_output;     /* At most this much of standard output is kept to compare. */
    const char *undo_folder;      /* It holds the undo log. With NULL, no files are followed. */
    const char *log_prefix;       /* The logs are this path with .stdout and .stderr added. */
    struct input *input;
    struct site_catalog *catalog;
    const struct gpu_helper *gpu_helper;
};

#endif
