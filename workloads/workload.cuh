/*
 * What the workloads share. Each is a small CUDA program with an out-of-memory path, and takes one
 * argument: `correct`, or the name of the single defect to switch on.
 *
 * A comment such as "reported: leak" marks the line that cufault must point at for that defect.
 */
#ifndef CUFAULT_WORKLOADS_WORKLOAD_CUH
#define CUFAULT_WORKLOADS_WORKLOAD_CUH

#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum defect {
    CORRECT,
    LEAK,
    DOUBLE_FREE,
    IGNORED_FAILURE,
    ENDLESS_RETRY,
    CRASH,
};

static const size_t MIB = 1 << 20;
static const unsigned BLOCK = 256;

static enum defect defect;

/* A hook that nobody set: the crash defect calls it on the error path without looking. */
static void (*volatile on_low_memory)(void);

static void choose_defect(int argc, char **argv)
{
    static const char *const names[] = {"correct",         "leak",          "double-free",
                                        "ignored-failure", "endless-retry", "crash"};

    for (size_t i = 0; argc == 2 && i < sizeof names / sizeof *names; i++) {
        defect = (enum defect)i;
        if (strcmp(argv[1], names[i]) == 0)
            return;
    }
    fprintf(stderr, "usage: %s correct|leak|double-free|ignored-failure|endless-retry|crash\n",
            argv[0]);
    exit(2);
}

static void report_low_memory(void)
{
    if (on_low_memory || defect == CRASH)
        on_low_memory(); // NOLINT(clang-analyzer-core.CallAndMessage)
}

static bool succeeded(cudaError_t status)
{
    if (status != cudaSuccess)
        fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
    return status == cudaSuccess;
}

static unsigned blocks_for(size_t count)
{
    return (unsigned)((count + BLOCK - 1) / BLOCK);
}

static bool kernels_run(void)
{
    cudaDeviceProp device;
    return cudaGetDeviceProperties(&device, 0) != cudaSuccess || !strstr(device.name, "simulated");
}

/* Compares a kernel's results, the first of which has index `first`, with the CPU's. */
static bool verify(const uint32_t *results, size_t first, size_t count,
                   uint32_t (*expected)(size_t))
{
    static const bool checkable = kernels_run();

    for (size_t i = 0; checkable && i < count; i++) {
        if (results[i] != expected(first + i)) {
            fprintf(stderr, "error: result %zu is wrong\n", first + i);
            return false;
        }
    }
    return true;
}

static int finish(bool ok)
{
    if (ok)
        puts(kernels_run() ? "results verified" : "done; kernels did not run");
    return ok ? 0 : 1;
}

#endif
