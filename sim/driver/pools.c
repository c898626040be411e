/* Memory pools. They keep no reserve: a block that is freed goes straight back to the device. */
#include "sim/driver/driver.h"

static struct object *default_pools[MAX_DEVICES];

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device)
{
    ENTER(NEED_DRIVER);
    if (!out || !is_device(device))
        return out ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
    if (!default_pools[device])
        default_pools[device] = object_add((struct object){.type = POOL, .device = device});
    *out = (CUmemoryPool)default_pools[device];
    return *out ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device)
{
    return cuDeviceGetDefaultMemPool(out, device);
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    ENTER(NEED_DRIVER);
    if (!out || !properties || properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;

    bool on_device = properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    if (on_device && !is_device(properties->location.id))
        return CUDA_ERROR_INVALID_VALUE;
    if (properties->maxSize)
        return unimplemented("cuMemPoolCreate(maxSize)");

    struct object *pool = object_add(
        (struct object){.type = POOL, .device = on_device ? properties->location.id : HOST});
    if (!pool)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *out = (CUmemoryPool)pool;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    ENTER(NEED_DRIVER);
    const struct object *pool = find_handle(POOL, (uint64_t)handle);

    if (pool && pool->device != HOST && pool == default_pools[pool->device])
        return CUDA_ERROR_INVALID_VALUE;
    return handle_destroy(POOL, handle, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept)
{
    ENTER(NEED_DRIVER);
    (void)kept;
    return find_handle(POOL, (uint64_t)pool) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(NEED_DRIVER);
    struct object *pool = find_handle(POOL, (uint64_t)handle);

    if (!pool || !value)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        return unimplemented("cuMemPoolSetAttribute, other than the release threshold");
    pool->value = *(uint64_t *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(NEED_DRIVER);
    const struct object *pool = find_handle(POOL, (uint64_t)handle);

    if (!pool || !value)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        return unimplemented("cuMemPoolGetAttribute, other than the release threshold");
    *(uint64_t *)value = pool->value;
    return CUDA_SUCCESS;
}
