/* Wrong calls on the error path, and right ones that look wrong. */
#include "tests/programs/scenario.h"

static char host[4096] __attribute__((aligned(4096)));

static void *block_of(size_t size)
{
    void *block;

    MUST(cudaMalloc(&block, size));
    return block;
}

static int interior_free(void)
{
    char *block = block_of(MIB);

    if (is_short_of_memory())
        cudaFree(block + 512); // line: interior_free
    return (int)cudaFree(block);
}

static int mismatched_free(void)
{
    void *pinned;

    MUST(cudaMallocHost(&pinned, MIB));
    if (is_short_of_memory())
        cudaFree(pinned); // line: mismatched_free
    return (int)cudaFreeHost(pinned);
}

static int foreign_free(void)
{
    if (is_short_of_memory())
        cudaFree(host); // line: foreign_free
    return 0;
}

static int double_registration(void)
{
    MUST(cudaHostRegister(host, sizeof host, 0));
    if (is_short_of_memory())
        cudaHostRegister(host, sizeof host, 0); // line: double_registration
    return (int)cudaHostUnregister(host);
}

static int copy_after_free(void)
{
    bool failed = is_short_of_memory();
    void *block = block_of(4 * MIB);

    MUST(cudaFree(block));
    if (failed)
        cudaMemcpy(host, block, sizeof host, cudaMemcpyDeviceToHost); // line: copy_after_free
    return 0;
}

static int copy_after_failure(void)
{
    char *block = NULL;

    cudaMalloc((void **)&block, 7 * MIB);
    cudaMemcpy(block, host, sizeof host, cudaMemcpyHostToDevice); // line: copy_after_failure
    return (int)cudaFree(block);
}

static int copy_2d_after_failure(void)
{
    void *grid = NULL;
    size_t pitch = 7168;

    cudaMallocPitch(&grid, &pitch, 7168, 1024);
    cudaMemcpy2D(grid, pitch, host, 64, 64, 4, cudaMemcpyDefault); // line: copy_2d_after_failure
    return (int)cudaFree(grid);
}

/* The real driver crashes on this. */
static int event_destroyed_twice(void)
{
    cudaEvent_t event;
    bool failed = is_short_of_memory();

    MUST(cudaEventCreate(&event));
    MUST(cudaEventDestroy(event));
    if (failed)
        cudaEventDestroy(event); // line: event_destroyed_twice
    return 0;
}

static int harmless(void)
{
    void *block;

    is_short_of_memory();
    for (int i = 0; i < 3; i++) /* the same address, over and over */
        MUST(cudaFree(block_of(4 * MIB)));
    MUST(cudaFree(NULL));
    MUST(cudaMemcpy(NULL, host, 0, cudaMemcpyHostToDevice));
    MUST(cudaMallocAsync(&block, MIB, NULL));
    MUST(cudaFree(block));
    MUST(cudaFreeAsync(block_of(MIB), NULL));

    cudaHostUnregister(host);
    MUST(cudaHostRegister(host, sizeof host, 0));
    MUST(cudaHostUnregister(host));
    block = block_of(MIB);
    MUST(cudaMemcpy(block, host, sizeof host, cudaMemcpyHostToDevice));
    MUST(cudaDeviceReset());
    cudaFree(block);
    return 0;
}

SCENARIOS(SCENARIO(interior_free), SCENARIO(mismatched_free), SCENARIO(foreign_free),
          SCENARIO(double_registration), SCENARIO(copy_after_free), SCENARIO(copy_after_failure),
          SCENARIO(copy_2d_after_failure), SCENARIO(event_destroyed_twice), SCENARIO(harmless))
