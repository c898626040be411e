/* Retries an allocation, and evicts its cache only if the retry fails too. */
#include "tests/programs/scenario.h"

static int take(void **block, size_t size)
{
    cudaError_t status = cudaMalloc(block, size);

    cudaGetLastError();
    return (int)status;
}

static int give_up(void)
{
    fputs("out of memory\n", stderr);
    return 1;
}

static int work(bool forgets_cache)
{
    void *cache = NULL;
    void *block = NULL;

    if (take(&cache, 64 * MIB))
        return give_up();
    for (int attempt = 1; take(&block, 32 * MIB); attempt++) {
        if (attempt == 2)
            cudaFree(cache);
        if (attempt == 3)
            return give_up();
        if (attempt == 2 && forgets_cache)
            cache = NULL;
    }
    cudaFree(block);
    cudaFree(cache); // line: last free
    return 0;
}

static int correct(void)
{
    return work(true);
}

static int frees_twice(void)
{
    return work(false);
}

SCENARIOS(SCENARIO(correct), SCENARIO(frees_twice))
