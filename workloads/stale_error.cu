/* Falls back to a smaller buffer. Unless it clears the last error, a launch gets the blame. */
#include "squares.cuh"

int main(int argc, char **argv)
{
    bool clears = choose_form(argc, argv, "correct stale") == 0;
    uint32_t *values = NULL;
    cudaError_t status = cudaMalloc(&values, 256 * MIB); // reported: stale

    if (status == cudaErrorMemoryAllocation) {
        if (clears)
            cudaGetLastError();
        status = cudaMalloc(&values, 16 * MIB);
    }

    bool ok = succeeded(status) && compute_squares(values);
    cudaFree(values);
    return finish(ok);
}
