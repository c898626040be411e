/* An arena on the driver's virtual memory API: one address range, grown a chunk at a time. */
#include <cuda.h>

#include "error_paths.cuh"

static const size_t CAPACITY = 32 * MIB;
static const size_t LARGEST_CHUNK = 8 * MIB;
static const size_t SMALLEST_CHUNK = 2 * MIB;

struct arena {
    CUdeviceptr base;
    size_t size; /* mapped so far */
    size_t chunk;
};

static CUresult map_chunk(const struct arena *arena, CUmemGenericAllocationHandle memory)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr end = arena->base + arena->size;
    CUresult status = cuMemMap(end, arena->chunk, 0, memory, 0); // reported: crash

    if (status != CUDA_SUCCESS)
        return status;
    status = cuMemSetAccess(end, arena->chunk, &access, 1);
    if (status != CUDA_SUCCESS)
        cuMemUnmap(end, arena->chunk);
    return status;
}

/* The mapping keeps the memory alive, so the handle is released whether or not mapping worked. */
static CUresult add_chunk(const struct arena *arena)
{
    CUmemAllocationProp where = {};
    CUmemGenericAllocationHandle memory;

    where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    where.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

    CUresult status = cuMemCreate(&memory, arena->chunk, &where, 0); // reported: leak endless-retry
    if (status != CUDA_SUCCESS)
        return defect == IGNORED_FAILURE ? CUDA_SUCCESS : status;
    status = map_chunk(arena, memory);
    if (status == CUDA_SUCCESS || defect != LEAK)
        cuMemRelease(memory);
    if (status != CUDA_SUCCESS && defect == DOUBLE_FREE)
        cuMemRelease(memory); // reported: double-free
    return status;
}

static bool driver_succeeded(CUresult status)
{
    return succeeded((cudaError_t)status);
}

static bool arena_grow(struct arena *arena)
{
    CUresult status;

    while ((status = add_chunk(arena)) == CUDA_ERROR_OUT_OF_MEMORY) {
        report_low_memory();
        if (arena->chunk > SMALLEST_CHUNK)
            arena->chunk /= 2;
        else if (defect != ENDLESS_RETRY)
            break;
    }
    if (!driver_succeeded(status))
        return false;

    CUdeviceptr added = arena->base + arena->size;
    arena->size += arena->chunk;
    return driver_succeeded(cuMemsetD8(added, 0, arena->chunk)); // reported: ignored-failure
}

static __global__ void add_mixed_bits(uint32_t *values, size_t count)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count)
        values[i] += (uint32_t)(i ^ (i >> 3));
}

static uint32_t mixed_bits(size_t i)
{
    return (uint32_t)(i ^ (i >> 3));
}

static bool compute(const struct arena *arena)
{
    size_t count = arena->size / sizeof(uint32_t);
    uint32_t *results = (uint32_t *)malloc(arena->size);

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    add_mixed_bits<<<blocks_for(count), BLOCK>>>((uint32_t *)arena->base, count);

    bool ok = results && succeeded(cudaGetLastError()) &&
              driver_succeeded(cuMemcpyDtoH(results, arena->base, arena->size)) &&
              verify(results, 0, count, mixed_bits);
    free(results);
    return ok;
}

int main(int argc, char **argv)
{
    struct arena arena = {0, 0, LARGEST_CHUNK};
    bool ok = true;

    choose_defect(argc, argv);
    if (!succeeded(cudaSetDevice(0)) ||
        !driver_succeeded(cuMemAddressReserve(&arena.base, CAPACITY, 0, 0, 0)))
        return 1;
    while (ok && arena.size < CAPACITY)
        ok = arena_grow(&arena);
    ok = ok && compute(&arena);
    if (arena.size)
        cuMemUnmap(arena.base, arena.size);
    cuMemAddressFree(arena.base, CAPACITY);
    return finish(ok);
}
