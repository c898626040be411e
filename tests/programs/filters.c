/* Makes series of allocations, and tells on stderr which ones failed. */
#include <pthread.h>
#include <unistd.h>

#include "include/cufault.h"
#include "tests/programs/scenario.h"

enum {
    THREADS = 8,
    ROUNDS = 200,
};

static void attempt(const char *label, size_t size)
{
    void *block;

    if (cudaMalloc(&block, size) == cudaSuccess)
        MUST(cudaFree(block));
    else
        fprintf(stderr, "failed: %s\n", label);
}

static void load(void)
{
    attempt("load-1", MIB);
    attempt("load-2", 2 * MIB); // line: second load
}

static void train(void)
{
    attempt("train-1", 4 * MIB);
    attempt("train-2", 8 * MIB);
}

static int phases(void)
{
    cudaEvent_t event;

    load();
    cufault_mark("loaded");
    train();
    MUST(cudaEventCreate(&event));
    attempt("save", 16 * MIB);
    return (int)cudaEventDestroy(event);
}

static int hundred(void)
{
    char label[16];

    for (int i = 1; i <= 100; i++) {
        snprintf(label, sizeof label, "%d", i);
        attempt(label, MIB);
    }
    return 0;
}

/* Allocates until it fails, however long that takes. */
static int patient(void)
{
    void *block;

    while (cudaMalloc(&block, MIB) == cudaSuccess) {
        MUST(cudaFree(block));
        usleep(10000);
    }
    return 0;
}

/* The driver refuses each of these by itself, so none may use up a fault. */
static int invalid_first(void)
{
    CUmemGenericAllocationHandle memory;
    CUdeviceptr block;
    size_t pitch;

    MUST(cuMemAlloc(&block, MIB) != CUDA_ERROR_NOT_INITIALIZED);
    MUST(cuInit(0));
    MUST(cuMemAlloc(&block, MIB) != CUDA_ERROR_INVALID_CONTEXT);
    MUST(cudaSetDevice(0));
    MUST(cuMemAlloc(&block, 0) != CUDA_ERROR_INVALID_VALUE);
    MUST(cuMemAlloc(NULL, MIB) != CUDA_ERROR_INVALID_VALUE);
    MUST(cuMemAllocPitch(&block, &pitch, 64, 64, 3) != CUDA_ERROR_INVALID_VALUE);
    MUST(cuMemCreate(&memory, 1, &device_memory, 0) != CUDA_ERROR_INVALID_VALUE);
    attempt("valid", MIB);
    return 0;
}

static int host_vmm(void)
{
    CUmemAllocationProp on_host = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .location = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}};
    CUmemGenericAllocationHandle memory;

    MUST(cudaSetDevice(0));
    if (cuMemCreate(&memory, 2 * MIB, &on_host, 0) == CUDA_SUCCESS)
        MUST(cuMemRelease(memory));
    else
        fputs("failed: host\n", stderr);
    attempt("device", MIB);
    return 0;
}

/* With device 0 current, a stream of device 1 still allocates there. */
static int devices(void)
{
    cudaStream_t stream;
    void *block;

    MUST(cudaSetDevice(1));
    MUST(cudaStreamCreate(&stream));
    attempt("on-1", MIB);
    MUST(cudaSetDevice(0));
    attempt("on-0", MIB);
    if (cudaMallocAsync(&block, MIB, stream) == cudaSuccess)
        MUST(cudaFree(block));
    else
        fputs("failed: stream-of-1\n", stderr);
    return (int)cudaStreamDestroy(stream);
}

static void *allocate_pairs(void *leaky)
{
    for (int i = 0; i < ROUNDS; i++) {
        void *first, *second;

        if (cudaMalloc(&first, MIB) != cudaSuccess) // line: first of pair
            continue;
        if (cudaMalloc(&second, 2 * MIB) == cudaSuccess)
            MUST(cudaFree(second));
        else if (leaky)
            continue;
        MUST(cudaFree(first));
    }
    return NULL;
}

static int run_threads(void *leaky)
{
    pthread_t workers[THREADS];

    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&workers[i], NULL, allocate_pairs, leaky));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(workers[i], NULL));
    return 0;
}

static int threads(void)
{
    return run_threads(NULL);
}

static int leaky_threads(void)
{
    return run_threads("leaky");
}

SCENARIOS(SCENARIO(phases), SCENARIO(hundred), SCENARIO(patient), SCENARIO(invalid_first),
          SCENARIO(host_vmm), SCENARIO(devices), SCENARIO(threads), SCENARIO(leaky_threads))
