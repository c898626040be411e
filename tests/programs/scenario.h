/*
 * What the test programs share. Each holds scenarios, chosen by its first argument. A comment such
 * as "line: grid" names a line, so that tests need no line numbers.
 */
#ifndef CUFAULT_TESTS_PROGRAMS_SCENARIO_H
#define CUFAULT_TESTS_PROGRAMS_SCENARIO_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* For steps that are not under test. */
#define MUST(call) must((int)(call), #call)

static inline void must(int status, const char *what)
{
    if (status) {
        fprintf(stderr, "%s gave %d\n", what, status);
        exit(99);
    }
}

struct scenario {
    const char *name;
    int (*run)(void);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }

static inline int run_scenario(const struct scenario *scenarios, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(scenarios[i].name, name) == 0)
            return scenarios[i].run();
    fprintf(stderr, "no such scenario: %s\n", name ? name : "");
    return 98;
}

#define SCENARIOS(...)                                                                  \
    int main(int argc, char **argv)                                                     \
    {                                                                                   \
        static const struct scenario scenarios[] = {__VA_ARGS__};                       \
        return run_scenario(scenarios, COUNT_OF(scenarios), argc > 1 ? argv[1] : NULL); \
    }

static const CUmemAllocationProp device_memory = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
static const CUmemAccessDesc read_write = {{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                           CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
static const CUmemPoolProps device_pool = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

/*
 * True for the first caller with this name, in all runs together. cufault puts back the files that
 * a run changes, but not a named pipe, so this stands for the world outside the program.
 */
static inline bool is_first_time(const char *name)
{
    return mkfifo(name, 0600) == 0;
}

/* The number of calls with this name so far, in all runs together. */
static inline int count_calls(const char *name)
{
    char numbered[64];
    int count = 0;

    do
        snprintf(numbered, sizeof numbered, "%s-%d", name, ++count);
    while (!is_first_time(numbered));
    return count;
}

/* True if an allocation that is only there to be failed was. */
static inline bool is_short_of_memory(void)
{
    void *probe;

    if (cudaMalloc(&probe, 7 * MIB) != cudaSuccess)
        return true;
    MUST(cudaFree(probe));
    return false;
}

#endif
