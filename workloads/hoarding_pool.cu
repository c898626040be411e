/*
 * Two processes take turns on one card. The first works through a stream-ordered pool with the
 * release threshold that tuning guides advise; unless it trims the pool, the second is starved.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "squares.cuh"

static const size_t WORKING_SET = 2048 * MIB;

static bool first_stage(bool hoards)
{
    uint64_t threshold = UINT64_MAX;
    cudaMemPool_t pool;
    uint32_t *values;

    if (!succeeded(cudaDeviceGetDefaultMemPool(&pool, 0)) ||
        !succeeded(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold)))
        return false;
    if (!succeeded(cudaMallocAsync(&values, WORKING_SET, 0))) // reported: hoard
        return false;

    bool ok = compute_squares(values);
    return succeeded(cudaFreeAsync(values, 0)) && succeeded(cudaStreamSynchronize(0)) &&
           (hoards || succeeded(cudaMemPoolTrimTo(pool, 0))) && ok;
}

static bool second_stage(void)
{
    uint32_t *values;

    if (!succeeded(cudaMalloc(&values, WORKING_SET))) // reported: starved
        return false;

    bool ok = compute_squares(values);
    return succeeded(cudaFree(values)) && ok;
}

int main(int argc, char **argv)
{
    bool hoards = choose_form(argc, argv, "correct hoard");
    int turn[2];
    int status = 1;
    char go;

    /* Before CUDA starts: a forked child cannot use its parent's. */
    pid_t second = pipe(turn) == 0 ? fork() : -1;
    if (second == 0) {
        close(turn[1]);
        return read(turn[0], &go, 1) == 1 && second_stage() ? 0 : 1;
    }

    bool ok = second > 0 && first_stage(hoards) && write(turn[1], "", 1) == 1;
    close(turn[1]);
    return finish(waitpid(second, &status, 0) == second && status == 0 && ok);
}
