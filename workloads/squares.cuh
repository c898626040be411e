/* A small piece of real work, for the workloads whose subject is the size of their buffers. */
#ifndef CUFAULT_WORKLOADS_SQUARES_CUH
#define CUFAULT_WORKLOADS_SQUARES_CUH

#include "workload.cuh"

static const size_t SQUARES = 1 << 16;

static __global__ void write_squares(uint32_t *values)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < SQUARES)
        values[i] = i * i;
}

static uint32_t square_of(size_t i)
{
    return (uint32_t)(i * i);
}

/* Uses the start of a device buffer, and of `results` if that is given. */
static bool compute_squares(uint32_t *values, uint32_t *results = NULL)
{
    static uint32_t own_results[SQUARES];

    results = results ? results : own_results;
    write_squares<<<blocks_for(SQUARES), BLOCK>>>(values);
    return succeeded(cudaGetLastError()) && // reported: stale
           succeeded(
               cudaMemcpy(results, values, SQUARES * sizeof *values, cudaMemcpyDeviceToHost)) &&
           verify(results, 0, SQUARES, square_of);
}

#endif
