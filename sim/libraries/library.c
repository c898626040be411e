#include "sim/libraries/library.h"

/* After a reset the primary context is still current, but has to be started again. */
bool library_start(void)
{
    CUcontext context;
    CUdevice device = 0;

    if (cuCtxGetFlags(&(unsigned){0}) == CUDA_SUCCESS)
        return true;
    cuCtxGetDevice(&device);
    return cuInit(0) == CUDA_SUCCESS &&
           cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS &&
           cuCtxSetCurrent(context) == CUDA_SUCCESS;
}

bool library_property(libraryPropertyType type, const int version[3], int *value)
{
    if (!value || type > PATCH_LEVEL)
        return false;
    *value = version[type];
    return true;
}

void *handle_new(int type, size_t size)
{
    struct handle *handle = calloc(1, size);

    if (handle)
        handle->type = type;
    return handle;
}

bool handle_is(const void *handle, int type)
{
    return handle && ((const struct handle *)handle)->type == type;
}

bool handle_allocate(struct handle *handle, size_t bytes)
{
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (!handle->blocks[i])
            return cuMemAlloc(&handle->blocks[i], bytes) == CUDA_SUCCESS;
    return false;
}

void handle_free_blocks(struct handle *handle)
{
    for (int i = 0; i < MOST_BLOCKS; i++) {
        if (handle->blocks[i])
            cuMemFree(handle->blocks[i]);
        handle->blocks[i] = 0;
    }
}

bool handle_run(const struct handle *handle)
{
    static char kernel;

    return library_start() && cuLaunchKernel((CUfunction)&kernel, 1, 1, 1, 1, 1, 1, 0,
                                             handle->stream, NULL, NULL) == CUDA_SUCCESS;
}
