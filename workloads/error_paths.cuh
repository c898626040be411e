/* The defects that each workload about an out-of-memory path can have. */
#ifndef CUFAULT_WORKLOADS_ERROR_PATHS_CUH
#define CUFAULT_WORKLOADS_ERROR_PATHS_CUH

#include "workload.cuh"

enum defect {
    CORRECT,
    LEAK,
    DOUBLE_FREE,
    IGNORED_FAILURE,
    ENDLESS_RETRY,
    CRASH,
};

static enum defect defect;

/* A hook that nobody set: the crash defect calls it on the error path without looking. */
static void (*volatile on_low_memory)(void);

static void choose_defect(int argc, char **argv)
{
    defect = (enum defect)choose_form(
        argc, argv, "correct leak double-free ignored-failure endless-retry crash");
}

static void report_low_memory(void)
{
    if (on_low_memory || defect == CRASH)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
        on_low_memory(); // line: crash
}

#endif
