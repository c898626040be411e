/* Blocks: device, managed, pinned, registered and stream-ordered memory. */
#include <string.h>

#include "sim/driver/driver.h"

enum {
    PITCH_ALIGNMENT = 512
};

static CUresult add_block(struct object model, void *out)
{
    const struct object *block = memory_add(model);

    if (block)
        memcpy(out, &block->address, sizeof block->address);
    return block ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult allocate(enum type type, size_t size, void *out)
{
    if (out)
        memset(out, 0, sizeof(CUdeviceptr));
    ENTER(NEED_CONTEXT);
    if (!out || (!size && type != PINNED_BLOCK))
        return CUDA_ERROR_INVALID_VALUE;
    if (!size)
        return CUDA_SUCCESS;
    /* Managed memory takes nothing from the device until a kernel touches it. */
    struct object model = {.type = type, .size = size, .context = current_context()};
    model.device = type == DEVICE_BLOCK ? model.context->device : HOST;
    return add_block(model, out);
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t size)
{
    return allocate(DEVICE_BLOCK, size, out);
}

CUresult cuMemAllocPitch(CUdeviceptr *out, size_t *pitch, size_t width, size_t rows,
                         unsigned element)
{
    bool valid = pitch && (element == 4 || element == 8 || element == 16);
    size_t padded = valid ? (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT : 0;
    size_t size;

    if (pitch)
        *pitch = padded;
    return allocate(DEVICE_BLOCK, __builtin_mul_overflow(padded, rows, &size) ? SIZE_MAX : size,
                    out);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags)
{
    bool valid = flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST;
    return allocate(MANAGED_BLOCK, valid ? size : 0, out);
}

CUresult cuMemAllocHost(void **out, size_t size)
{
    return allocate(PINNED_BLOCK, size, out);
}

CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    return flags > 7 ? CUDA_ERROR_INVALID_VALUE : allocate(PINNED_BLOCK, size, out);
}

static CUresult allocate_async(CUdeviceptr *out, size_t size, const CUmemoryPool *handle,
                               CUstream stream)
{
    int device;

    if (out)
        *out = 0;
    ENTER(stream ? NEED_DRIVER : NEED_CONTEXT);
    struct object *pool = handle ? find_handle(POOL, (uint64_t)*handle) : NULL;
    if (!stream_device(stream, &device))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!out || (handle && !pool))
        return CUDA_ERROR_INVALID_VALUE;
    pool = pool ? pool : pool_of_device(device);
    if (!size || !pool)
        return pool ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    return add_block(
        (struct object){.type = ASYNC_BLOCK, .size = size, .device = pool->device, .backing = pool},
        out);
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream stream)
{
    return allocate_async(out, size, NULL, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream)
{
    return allocate_async(out, size, &pool, stream);
}

/* Frees the block that starts at `address`, if its type is between `first` and `last`. */
static CUresult release(uint64_t address, enum type first, enum type last)
{
    struct object *block = find_range(DEVICE_BLOCK, address, 1);

    if (!address)
        return CUDA_SUCCESS;
    if (!block || block->address != address || block->type < first || block->type > last)
        return CUDA_ERROR_INVALID_VALUE;
    object_remove(block);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER(NEED_DRIVER);
    const struct object *block = find_range(DEVICE_BLOCK, address, 1);
    bool pooled = block && block->type == ASYNC_BLOCK;
    CUresult status = release(address, DEVICE_BLOCK, MANAGED_BLOCK);

    if (pooled)
        pools_settle();
    return status;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    ENTER(stream ? NEED_DRIVER : NEED_CONTEXT);
    const struct object *block = find_range(DEVICE_BLOCK, address, 1);
    int device;

    if (!stream_device(stream, &device))
        return CUDA_ERROR_INVALID_HANDLE;
    if (block && block->type == MANAGED_BLOCK)
        return CUDA_ERROR_NOT_SUPPORTED;
    return release(address, DEVICE_BLOCK, ASYNC_BLOCK);
}

CUresult cuMemFreeHost(void *address)
{
    ENTER(NEED_DRIVER);
    return release((uint64_t)address, PINNED_BLOCK, PINNED_BLOCK);
}

CUresult cuMemHostRegister(void *address, size_t size, unsigned flags)
{
    ENTER(NEED_CONTEXT);
    const struct object *known = find_range(DEVICE_BLOCK, (uint64_t)address, size);
    struct object model = {.type = REGISTERED_BLOCK,
                           .address = (uint64_t)address,
                           .size = size,
                           .data = address,
                           .device = HOST,
                           .context = current_context()};

    if (known && known->type == REGISTERED_BLOCK)
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (known || !address || !size || flags > 15)
        return CUDA_ERROR_INVALID_VALUE;
    return object_add(model) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemHostUnregister(void *address)
{
    ENTER(NEED_DRIVER);
    if (!find_range(DEVICE_BLOCK, (uint64_t)address, 1))
        return address ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE;
    return release((uint64_t)address, REGISTERED_BLOCK, REGISTERED_BLOCK);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *out, void *address, unsigned flags)
{
    ENTER(NEED_CONTEXT);
    const struct object *block = find_range(DEVICE_BLOCK, (uint64_t)address, 1);

    if (!out || flags || !block || block->device != HOST)
        return CUDA_ERROR_INVALID_VALUE;
    *out = (CUdeviceptr)address;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER(NEED_CONTEXT);
    const struct object *block = find_range(DEVICE_BLOCK, address, 1);

    if (!block)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = block->address;
    if (size)
        *size = block->size;
    return CUDA_SUCCESS;
}
