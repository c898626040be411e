/*
 * A seeded mix of plain, pooled and VMM allocations and frees: `mix SEED STEPS`. After each step it
 * prints the step's status and the free and total bytes. It never holds more than about 4 GiB.
 */
#include "tests/programs/scenario.h"

enum {
    SLOTS = 96,
    LARGEST_SHIFT = 27,
    STEPS_PER_SYNC = 16,
    STEPS_PER_TRIM = 200,
};

enum source {
    EMPTY,
    PLAIN,
    DEFAULT_POOL,
    HOARDING_POOL,
    VMM,
};

static struct slot {
    enum source source;
    CUdeviceptr address;
    size_t size;
} slots[SLOTS];
static CUmemoryPool hoarding_pool;
static unsigned short seed[3];

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

static CUresult map(struct slot *slot)
{
    CUmemGenericAllocationHandle handle;

    slot->size = (slot->size / (2 * MIB) + 1) * 2 * MIB;

    CUresult status = cuMemCreate(&handle, slot->size, &device_memory, 0);
    if (status == CUDA_SUCCESS) {
        MUST(cuMemAddressReserve(&slot->address, slot->size, 0, 0, 0));
        MUST(cuMemMap(slot->address, slot->size, 0, handle, 0));
        MUST(cuMemSetAccess(slot->address, slot->size, &read_write, 1));
        MUST(cuMemRelease(handle));
    }
    return status;
}

static CUresult fill(struct slot *slot, enum source source, size_t size)
{
    CUresult status;

    slot->size = size;
    if (source == PLAIN)
        status = cuMemAlloc(&slot->address, size);
    else if (source == DEFAULT_POOL)
        status = cuMemAllocAsync(&slot->address, size, NULL);
    else if (source == HOARDING_POOL)
        status = cuMemAllocFromPoolAsync(&slot->address, size, hoarding_pool, NULL);
    else
        status = map(slot);
    slot->source = status == CUDA_SUCCESS ? source : EMPTY;
    return status;
}

static void empty(struct slot *slot)
{
    if (slot->source == PLAIN) {
        MUST(cuMemFree(slot->address));
    } else if (slot->source == VMM) {
        MUST(cuMemUnmap(slot->address, slot->size));
        MUST(cuMemAddressFree(slot->address, slot->size));
    } else if (slot->source != EMPTY) {
        MUST(cuMemFreeAsync(slot->address, NULL));
    }
    slot->source = EMPTY;
}

int main(int argc, char **argv)
{
    uint64_t threshold = UINT64_MAX;
    bool taken[SLOTS] = {false}; /* the steps do not depend on which allocations succeed */

    if (argc != 3)
        return 98;
    seed[1] = (unsigned short)strtoul(argv[1], NULL, 10);
    MUST(cudaFree(NULL));
    MUST(cuMemPoolCreate(&hoarding_pool, &device_pool));
    MUST(cuMemPoolSetAttribute(hoarding_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    for (long step = 0; step < strtol(argv[2], NULL, 10); step++) {
        size_t index = below(SLOTS);
        size_t size = (size_t)1 << (12 + below(LARGEST_SHIFT - 11));
        enum source source = PLAIN + (enum source)below(VMM);
        CUresult status = CUDA_SUCCESS;
        size_t free_bytes, total;

        size += below(size);
        taken[index] = !taken[index];
        if (taken[index])
            status = fill(&slots[index], source, size);
        else
            empty(&slots[index]);
        if (below(STEPS_PER_SYNC) == 0)
            MUST(cuStreamSynchronize(NULL));
        if (below(STEPS_PER_TRIM) == 0)
            MUST(cuMemPoolTrimTo(hoarding_pool, 0));
        MUST(cuMemGetInfo(&free_bytes, &total));
        printf("step %d %zu %zu\n", status, free_bytes, total);
    }
    return 0;
}
