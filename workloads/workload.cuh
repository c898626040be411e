/*
 * What the workloads share. Each is a small CUDA program, and takes one
 * argument: `correct`, or the name of the single defect to switch on.
 *
 * A comment such as "reported: leak" marks the line that cufault must point at for that defect.
 */
#ifndef CUFAULT_WORKLOADS_WORKLOAD_CUH
#define CUFAULT_WORKLOADS_WORKLOAD_CUH

#include <cuda_runtime.h>
#include <math.h>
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

static inline unsigned blocks_for(size_t count)
{
    return (unsigned)((count + BLOCK - 1) / BLOCK);
}

static bool kernels_run(void)
{
    cudaDeviceProp device;
    return cudaGetDeviceProperties(&device, 0) != cudaSuccess || !strstr(device.name, "simulated");
}

/* Compares a kernel's results, the first of which has index `first`, with the CPU's. */
static inline bool verify(const uint32_t *results, size_t first, size_t count,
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

/* The same for a library's results, each of which may be off by `tolerance`. */
static inline bool verify_near(const float *on_device, size_t count, double (*expected)(size_t),
                               double tolerance)
{
    float *results = (float *)malloc(count * sizeof *results);
    bool ok = results && succeeded(cudaMemcpy(results, on_device, count * sizeof *results,
                                              cudaMemcpyDeviceToHost));

    for (size_t i = kernels_run() ? 0 : count; ok && i < count; i++) {
        ok = fabs(results[i] - expected(i)) <= tolerance;
        if (!ok)
            fprintf(stderr, "error: result %zu is %g, not %g\n", i, results[i], expected(i));
    }
    free(results);
    return ok;
}

static inline bool upload(float *on_device, size_t count, float (*value)(size_t))
{
    float *values = (float *)malloc(count * sizeof *values);

    for (size_t i = 0; values && i < count; i++)
        values[i] = value(i);

    bool ok = values && succeeded(cudaMemcpy(on_device, values, count * sizeof *values,
                                             cudaMemcpyHostToDevice));
    free(values);
    return ok;
}

static inline int finish(bool ok)
{
    if (ok)
        puts(kernels_run() ? "results verified" : "done; kernels did not run");
    return ok ? 0 : 1;
}

#endif
