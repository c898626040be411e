/* An FFT loop over a caching pool. When memory runs out, it empties the pool and tries again. */
#include <cufft.h>

#include "workload.cuh"

enum form {
    CORRECT,
    ALLOC_ONLY, /* does not know that CUFFT_INTERNAL_ERROR can mean the same */
    LEAK,
};

enum result {
    DONE,
    SHORT_OF_MEMORY,
    FAILED,
};

static const int POINTS = 1000003; /* a prime, for which cuFFT needs much memory */
static const int BATCH = 4;
static const size_t FLOATS = (size_t)2 * POINTS * BATCH;
static const size_t EARLIER_STAGE = 1354 * MIB;

struct block {
    float *data;
    size_t size;
};

static enum form form;
static struct block pool[4];
static int pooled;

static bool pool_take(size_t size, struct block *block)
{
    for (int i = 0; i < pooled; i++) {
        if (pool[i].size == size) {
            *block = pool[i];
            pool[i] = pool[--pooled];
            return true;
        }
    }
    *block = {NULL, size};
    if (cudaMalloc(&block->data, size) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

static void pool_give(struct block block)
{
    if (block.data)
        pool[pooled++] = block;
}

static void pool_empty(void)
{
    while (pooled)
        cudaFree(pool[--pooled].data);
}

/* Each signal is one impulse, at the second point, as high as its number. */
static float signal_at(size_t i)
{
    size_t number = i / 2 / POINTS + 1;
    return i % ((size_t)2 * POINTS) == 2 ? (float)number : 0;
}

static double spectrum_at(size_t i)
{
    size_t number = i / 2 / POINTS + 1;
    double angle = -2 * M_PI * (double)(i / 2 % POINTS) / POINTS;
    return (double)number * (i % 2 ? sin(angle) : cos(angle));
}

static enum result result_of(cufftResult status)
{
    if (status == CUFFT_SUCCESS)
        return DONE;
    if (status == CUFFT_ALLOC_FAILED || (status == CUFFT_INTERNAL_ERROR && form != ALLOC_ONLY))
        return SHORT_OF_MEMORY;
    fprintf(stderr, "error: cuFFT gave status %d\n", status);
    return FAILED;
}

static enum result run_plan(cufftHandle plan, float *signal)
{
    struct block spectrum;

    if (!pool_take(FLOATS * sizeof(float), &spectrum))
        return SHORT_OF_MEMORY;

    enum result result = result_of(
        cufftExecC2C(plan, (cufftComplex *)signal, (cufftComplex *)spectrum.data, CUFFT_FORWARD));
    if (result == DONE && !verify_near(spectrum.data, FLOATS, spectrum_at, 1e-3))
        result = FAILED;
    pool_give(spectrum);
    return result;
}

static enum result transform(float *signal)
{
    cufftHandle plan;
    cufftResult status = cufftPlan1d(&plan, POINTS, CUFFT_C2C, BATCH); // reported: alloc-only leak

    if (status != CUFFT_SUCCESS)
        return result_of(status);

    enum result result = run_plan(plan, signal);
    if (result == DONE || form != LEAK)
        cufftDestroy(plan);
    return result;
}

static bool transform_with_retry(float *signal)
{
    enum result result = transform(signal);

    if (result == SHORT_OF_MEMORY) {
        pool_empty();
        result = transform(signal);
    }
    if (result == SHORT_OF_MEMORY)
        fputs("error: out of memory\n", stderr);
    return result == DONE;
}

int main(int argc, char **argv)
{
    struct block earlier;
    struct block signal;

    form = (enum form)choose_form(argc, argv, "correct alloc-only leak");
    pool_take(EARLIER_STAGE, &earlier);
    pool_give(earlier);

    bool ok = pool_take(FLOATS * sizeof(float), &signal) || succeeded(cudaErrorMemoryAllocation);
    for (int step = 0; ok && step < 3; step++)
        ok = upload(signal.data, FLOATS, signal_at) && transform_with_retry(signal.data);
    pool_give(signal);
    pool_empty();
    return finish(ok);
}
