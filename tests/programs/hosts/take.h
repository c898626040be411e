/*
 * What the host programs share. Each call path takes blocks of its own size, so that a report which
 * mixes two paths up has a wrong count or a wrong peak.
 */
#ifndef CUFAULT_TESTS_PROGRAMS_HOSTS_TAKE_H
#define CUFAULT_TESTS_PROGRAMS_HOSTS_TAKE_H

#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps a function's frame and name in an optimised build. */
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif

/* Keeps an array on the stack, without writing to it. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* Ends the program if the situation that a test is about has not come about. */
#define PREMISE(condition)                             \
    do {                                               \
        if (!(condition)) {                            \
            fputs("untrue: " #condition "\n", stderr); \
            exit(97);                                  \
        }                                              \
    } while (0)

enum {
    ROUNDS = 5
};

/* Allocates and frees. Returns the caller's stack pointer. */
FRAME __attribute__((unused)) static uintptr_t take(size_t kib)
{
    void *block;

    if (cudaMalloc(&block, kib << 10) == cudaSuccess) {
        PREMISE(cudaFree(block) == cudaSuccess);
    } else {
        cudaGetLastError();
        fprintf(stderr, "failed: %zu\n", kib);
    }
    return (uintptr_t)__builtin_dwarf_cfa();
}

/* Without such a block the driver maps a page for each take(), in 20 ms on a busy GPU. */
FRAME __attribute__((unused)) static void *hold_page(void)
{
    void *block;

    PREMISE(cudaMalloc(&block, 1) == cudaSuccess);
    return block;
}

#endif
