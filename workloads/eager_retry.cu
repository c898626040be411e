/*
 * Drops a cached buffer to make room for a larger one. The defective form tries once more and takes
 * that answer as final, though freed memory may not be back yet.
 */
#include <unistd.h>

#include "squares.cuh"

enum {
    PATIENT_RETRIES = 8,
    FIRST_PAUSE_US = 5000,
};

static uint32_t *cached;

static cudaError_t take_buffer(uint32_t **buffer, size_t size, bool eager)
{
    for (int retries = 0;; retries++) {
        cudaError_t status = cudaMalloc(buffer, size); // reported: eager
        if (status != cudaErrorMemoryAllocation || retries == (eager ? 1 : PATIENT_RETRIES))
            return status;
        cudaGetLastError();
        cudaFree(cached);
        cached = NULL;
        if (!eager) {
            cudaDeviceSynchronize();
            usleep(FIRST_PAUSE_US << retries);
        }
    }
}

int main(int argc, char **argv)
{
    bool eager = choose_form(argc, argv, "correct eager");
    uint32_t *large = NULL;

    bool ok = succeeded(cudaMalloc(&cached, 1024 * MIB)) && compute_squares(cached) &&
              succeeded(take_buffer(&large, 1280 * MIB, eager)) && compute_squares(large);
    cudaFree(large);
    cudaFree(cached);
    return finish(ok);
}
