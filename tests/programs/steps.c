/*
 * Takes one step for each argument, such as `plain:64M`, and prints the step's name and result.
 * Blocks form a stack: `free` releases the newest. `fill` repeats the next step until it fails.
 */
#include <pthread.h>
#include <unistd.h>

#include "include/cufault.h"
#include "tests/programs/scenario.h"

enum {
    MAX_BLOCKS = 1 << 16
};

static struct block {
    int (*release)(const struct block *block);
    void *address;
    size_t size;
} blocks[MAX_BLOCKS];
static struct block *next = blocks;
static const char *text; /* what follows the step's colon */

static int keep(int status, int (*release)(const struct block *), size_t size)
{
    next->release = release;
    next->size = size;
    next += status == 0 && next < blocks + MAX_BLOCKS - 1;
    return status;
}

// clang-format off
static int free_plain(const struct block *block) { return (int)cudaFree(block->address); }
static int free_async(const struct block *block) { return (int)cudaFreeAsync(block->address, NULL); }
static int free_pinned(const struct block *block) { return (int)cudaFreeHost(block->address); }
static int free_array(const struct block *block) { return (int)cudaFreeArray(block->address); }
static int free_context(const struct block *block) { return (int)cuCtxDestroy(block->address); }
static int free_stream(const struct block *block) { return (int)cudaStreamDestroy(block->address); }
static int free_pool(const struct block *block) { return (int)cudaMemPoolDestroy(block->address); }
static int unregister(const struct block *block) { return (int)cudaHostUnregister(block->address); }
static int unmap(const struct block *block) { return (int)cuMemUnmap((CUdeviceptr)block->address, block->size); }

static int plain(size_t size) { return keep((int)cudaMalloc(&next->address, size), free_plain, size); }
static int async(size_t size) { return keep((int)cudaMallocAsync(&next->address, size, NULL), free_async, size); }
static int pinned(size_t size) { return keep((int)cudaMallocHost(&next->address, size), free_pinned, size); }
static int managed(size_t size) { return keep((int)cudaMallocManaged(&next->address, size, 1), free_plain, size); }
static int context(size_t size) { return keep((int)cuCtxCreate((CUcontext *)&next->address, NULL, 0, 0), free_context, size); }
static int stream(size_t size) { return keep((int)cudaStreamCreate((cudaStream_t *)&next->address), free_stream, size); }
static int device(size_t number) { return (int)cudaSetDevice((int)number); }
static int sleep_ms(size_t time) { return usleep((useconds_t)time * 1000); }
static int synchronise(size_t unused) { (void)unused; return (int)cudaDeviceSynchronize(); }
static int reset(size_t unused) { (void)unused; next = blocks; return (int)cudaDeviceReset(); }
static int release(size_t unused) { (void)unused; return next > blocks ? (next--, next->release(next)) : -1; }
static int oldest(size_t unused) { (void)unused; return blocks->release(blocks); }
static int mark(size_t unused) { (void)unused; cufault_mark(text); return 0; }
static int arm(size_t unused) { (void)unused; return cufault_arm(text); }
static int lift(size_t unused) { (void)unused; cufault_lift(); return (int)cufault_read(CUFAULT_FIRED); }
static int shell(size_t unused) { (void)unused; return system(text); }
// clang-format on

static int free_tensor(const struct block *block)
{
    cufault_pool_free("steps", block->address);
    return 0;
}

/* The pool has no memory behind it, and hands out offsets. */
static int tensor(size_t size)
{
    static uintptr_t offset = MIB;

    if (cufault_pool_should_fail("steps", size))
        return cudaErrorMemoryAllocation;
    next->address = (void *)offset; // NOLINT(performance-no-int-to-ptr)
    offset += size;
    cufault_pool_alloc("steps", next->address, size);
    return keep(0, free_tensor, size);
}

static int pitched(size_t size)
{
    size_t pitch;
    return keep((int)cudaMallocPitch(&next->address, &pitch, 4000, size / 4096), free_plain, size);
}

static int array(size_t size)
{
    struct cudaChannelFormatDesc format = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
    return keep((int)cudaMallocArray((cudaArray_t *)&next->address, &format, 8192, size / 8192, 0),
                free_array, size);
}

static int registered(size_t size)
{
    next->address = aligned_alloc(4096, size);
    return keep((int)cudaHostRegister(next->address, size, 0), unregister, size);
}

/* The handle is released at once, so only the mapping keeps the memory. */
static int mapped(size_t size)
{
    CUmemGenericAllocationHandle handle;
    CUresult status = cuMemCreate(&handle, size, &device_memory, 0);

    if (status == CUDA_SUCCESS) {
        MUST(cuMemAddressReserve((CUdeviceptr *)&next->address, size, 0, 0, 0));
        MUST(cuMemMap((CUdeviceptr)next->address, size, 0, handle, 0));
        MUST(cuMemRelease(handle));
    }
    return keep((int)status, unmap, size);
}

/* From a pool of its own, which is destroyed while the block is live. */
static int orphan(size_t size)
{
    CUmemoryPool pool;

    MUST(cuMemPoolCreate(&pool, &device_pool));

    int status =
        keep((int)cudaMallocFromPoolAsync(&next->address, size, pool, NULL), free_plain, size);
    MUST(cuMemPoolDestroy(pool));
    return status;
}

/* On the newest stream that a step made. */
static int streamed(size_t size)
{
    const struct block *made = next;

    while (made > blocks && (--made)->release != free_stream)
        continue;
    return keep((int)cudaMallocAsync(&next->address, size, made->address), free_async, size);
}

/* Makes a new pool the current one, by the call of CUDA 11 or 13. */
static int choose_pool(size_t version)
{
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice};

    MUST(cuMemPoolCreate((CUmemoryPool *)&next->address, &device_pool));
    return keep((int)(version == 13
                          ? cudaMemSetMemPool(&location, cudaMemAllocationTypePinned, next->address)
                          : cudaDeviceSetMemPool(0, next->address)),
                free_pool, 0);
}

static int from_default_pool(size_t size, enum cudaMemLocationType where,
                             enum cudaMemAllocationType type)
{
    cudaMemPool_t pool;

    MUST(cudaMemGetDefaultMemPool(&pool, &(struct cudaMemLocation){where, 0}, type));
    return keep((int)cudaMallocFromPoolAsync(&next->address, size, pool, NULL), free_async, size);
}

static int managed_async(size_t size)
{
    return from_default_pool(size, cudaMemLocationTypeDevice, cudaMemAllocationTypeManaged);
}

static int pinned_async(size_t size)
{
    return from_default_pool(size, cudaMemLocationTypeHost, cudaMemAllocationTypePinned);
}

static int hoard(size_t unused)
{
    uint64_t threshold = UINT64_MAX;
    cudaMemPool_t pool;

    (void)unused;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    return (int)cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

static size_t free_bytes(void)
{
    size_t bytes, total;

    MUST(cudaMemGetInfo(&bytes, &total));
    return bytes;
}

/* Captures a graph with a block of its own, asks for the free memory meanwhile, and launches it. */
static int graph(size_t size)
{
    cudaStream_t own;
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    void *block;

    MUST(cudaStreamCreate(&own));
    MUST(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal));
    MUST(cudaMallocAsync(&block, size, own));
    free_bytes();
    MUST(cudaMemsetAsync(block, 1, size, own));
    MUST(cudaFreeAsync(block, own));
    MUST(cudaStreamEndCapture(own, &captured));
    MUST(cudaGraphInstantiate(&ready, captured, 0));

    cudaError_t status = cudaGraphLaunch(ready, own);
    MUST(cudaStreamSynchronize(own));
    MUST(cudaGraphExecDestroy(ready));
    MUST(cudaGraphDestroy(captured));
    MUST(cudaStreamDestroy(own));
    return (int)status;
}

static void *retain(void *failures)
{
    CUcontext primary;

    if (cuDevicePrimaryCtxRetain(&primary, 0) != CUDA_SUCCESS)
        ++*(_Atomic int *)failures;
    return NULL;
}

/* Eight threads start the primary context at once, several times over. Counts their failures. */
static int stampede(size_t rounds)
{
    pthread_t threads[8];
    _Atomic int failures = 0;

    while (rounds--) {
        MUST(cuDevicePrimaryCtxReset(0));
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            MUST(pthread_create(&threads[i], NULL, retain, (void *)&failures));
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            MUST(pthread_join(threads[i], NULL));
    }
    return failures;
}

/* Takes no memory until some is mapped into it. */
static int sparse(size_t size)
{
    struct cudaChannelFormatDesc format = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
    return keep((int)cudaMallocArray((cudaArray_t *)&next->address, &format, 65536, size / 65536,
                                     cudaArraySparse),
                free_array, size);
}

/* Leaves this much free. */
static int all_but(size_t size)
{
    return plain((free_bytes() - size) / (2 * MIB) * (2 * MIB));
}

static int free_mib(size_t unused)
{
    (void)unused;
    return (int)(free_bytes() / MIB);
}

/* -1 if the three ways to ask disagree. */
static int total_mib(size_t unused)
{
    struct cudaDeviceProp properties;
    size_t bytes, total, drivers;
    int current;

    (void)unused;
    MUST(cudaGetDevice(&current));
    MUST(cudaMemGetInfo(&bytes, &total));
    MUST(cudaGetDeviceProperties(&properties, current));
    MUST(cuDeviceTotalMem(&drivers, current));
    return total == drivers && total == properties.totalGlobalMem ? (int)(total / MIB) : -1;
}

static const struct step {
    const char *name;
    int (*take)(size_t number);
} steps[] = {
    {"plain", plain},
    {"pitched", pitched},
    {"async", async},
    {"orphan", orphan},
    {"streamed", streamed},
    {"choose_pool", choose_pool},
    {"mapped", mapped},
    {"array", array},
    {"managed", managed},
    {"graph", graph},
    {"pinned", pinned},
    {"registered", registered},
    {"context", context},
    {"stream", stream},
    {"all_but", all_but},
    {"free", release},
    {"hoard", hoard},
    {"sync", synchronise},
    {"reset", reset},
    {"device", device},
    {"sleep", sleep_ms},
    {"mark", mark},
    {"shell", shell},
    {"info", free_mib},
    {"total", total_mib},
    {"stampede", stampede},
    {"sparse", sparse},
    {"managed_async", managed_async},
    {"pinned_async", pinned_async},
    {"oldest", oldest},
    {"tensor", tensor},
    {"arm", arm},
    {"lift", lift},
};

static int take(const char *word)
{
    size_t length = strcspn(word, ":");
    char *unit;

    text = word + length + (word[length] == ':');

    size_t number = strtoull(text, &unit, 10);
    number <<= *unit == 'K' ? 10 : *unit == 'M' ? 20 : *unit == 'G' ? 30 : 0;
    for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++)
        if (strlen(step->name) == length && strncmp(step->name, word, length) == 0)
            return step->take(number);
    fprintf(stderr, "no such step: %s\n", word);
    exit(98);
}

int main(int argc, char **argv)
{
    setlinebuf(stdout);
    if (cudaFree(NULL) != cudaSuccess) {
        puts("start: 2");
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        int result = 0;

        if (strcmp(word, "fill") == 0 && ++i < argc)
            while (result < MAX_BLOCKS && take(argv[i]) == 0)
                result++;
        else
            result = take(word);
        printf("%.*s: %d\n", (int)strcspn(word, ":"), word, result);
    }
    return 0;
}
