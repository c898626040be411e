/* Retries a job that ran out of memory. After a sticky error no retry can succeed. */
#include <unistd.h>

#include "squares.cuh"

static cudaError_t run_job(bool *verified)
{
    uint32_t *values;
    cudaError_t status = cudaMalloc(&values, 64 * MIB);

    if (status != cudaSuccess)
        return status;
    write_squares<<<blocks_for(SQUARES), BLOCK>>>(values);
    status = cudaGetLastError();
    if (status == cudaSuccess)
        status = cudaDeviceSynchronize(); // reported: endless-retry
    *verified = status == cudaSuccess && compute_squares(values);
    cudaFree(values);
    return status;
}

int main(int argc, char **argv)
{
    bool retries_everything = choose_form(argc, argv, "correct endless-retry") != 0;
    bool verified = false;
    cudaError_t status;

    for (int attempt = 1; (status = run_job(&verified)) != cudaSuccess; attempt++) {
        if (!retries_everything && (status != cudaErrorMemoryAllocation || attempt == 3))
            break;
        cudaGetLastError();
        usleep(1000);
    }
    return finish(succeeded(status) && verified);
}
