/* What the ordinary programs share. Each has several forms, chosen by its first argument. */
#ifndef CUFAULT_TESTS_PROGRAMS_ORDINARY_ORDINARY_H
#define CUFAULT_TESTS_PROGRAMS_ORDINARY_ORDINARY_H

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

#define IS(form) (strcmp(argv[1], form) == 0)

/* NULL if the allocation fails. */
static inline void *take(size_t size)
{
    void *block = NULL;

    if (cudaMalloc(&block, size) != cudaSuccess)
        cudaGetLastError();
    return block;
}

/* True if a block of that size could be had for a moment. */
static inline bool use(size_t size)
{
    void *block = take(size);

    return block && cudaFree(block) == cudaSuccess;
}

static inline int give_up(void)
{
    fputs("out of memory\n", stderr);
    return 1;
}

static inline double seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif
