/*
 * What the workloads share. Each is a small CUDA program, and takes one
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

static const size_t MIB = 1 << 20;
static const unsigned BLOCK = 256;

/* The argument's place among the space-separated forms, of which `correct` is the first. */
static inline int choose_form(int argc, char **argv, const char *forms)
{
    int place = 0;

    for (const char *form = forms; argc == 2 && *form; place++) {
        size_t length = strcspn(form, " ");
        if (strlen(argv[1]) == length && strncmp(argv[1], form, length) == 0)
            return place;
        form += length + (form[length] == ' ');
    }
    fprintf(stderr, "usage: %s FORM, which is one of: %s\n", argv[0], forms);
    exit(2);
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

static inline int finish(bool ok)
{
    if (ok)
        puts(kernels_run() ? "results verified" : "done; kernels did not run");
    return ok ? 0 : 1;
}

#endif
