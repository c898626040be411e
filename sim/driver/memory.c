/* Blocks: device, managed, pinned, registered and stream-ordered memory. */
#include <string.h>

#include "sim/driver/driver.h"

enum {
    PITCH_ALIGNMENT = 512
};

static CUresult add_block(enum type type, int device, size_t size, void *out)
{
    struct object model = {.type = type, .size = size, .device = device};

    model.context = type == ASYNC_BLOCK ? NULL : current_context();
    model.data = memory_take(device, size);
    if (type == MANAGED_BLOCK || device == HOST)
        model.address = (uint64_t)model.data;

    const struct object *block = model.data ? object_add(model) : NULL;
    if (block)
        memcpy(out, &block->address, sizeof block->address);
    else if (model.data)
        memory_give_back(device, model.data, size);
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
    return add_block(type, type == DEVICE_BLOCK ? current_context()->device : HOST, size, out);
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
    const struct object *pool = handle ? find_handle(POOL, (uint64_t)*handle) : NULL;
    if (!stream_device(stream, &device))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!out || (handle && !pool))
        return CUDA_ERROR_INVALID_VALUE;
    return size ? add_block(ASYNC_BLOCK, pool ? pool->device : device, size, out) : CUDA_SUCCESS;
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
    return release(address, DEVICE_BLOCK, MANAGED_BLOCK);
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
