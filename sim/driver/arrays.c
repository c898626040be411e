/* Arrays. They take memory, but nothing can be copied to them. */
#include <string.h>

#include "sim/driver/driver.h"

enum {
    LARGEST_EXTENT = 131072
};

static uint64_t at_least_one(size_t extent)
{
    return extent ? extent : 1;
}

static uint64_t channel_size(CUarray_format format)
{
    if (format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8)
        return 1;
    if (format == CU_AD_FORMAT_UNSIGNED_INT16 || format == CU_AD_FORMAT_SIGNED_INT16 ||
        format == CU_AD_FORMAT_HALF)
        return 2;
    return 4;
}

static CUresult create(enum type type, const CUDA_ARRAY3D_DESCRIPTOR *shape, void *out)
{
    ENTER(NEED_CONTEXT);
    if (!out || !shape || !shape->Width || shape->Width > LARGEST_EXTENT ||
        shape->Height > LARGEST_EXTENT || shape->Depth > LARGEST_EXTENT ||
        (shape->NumChannels != 1 && shape->NumChannels != 2 && shape->NumChannels != 4))
        return CUDA_ERROR_INVALID_VALUE;

    struct object model = {.type = type, .context = current_context()};
    model.device = model.context->device;
    model.size = shape->Width * at_least_one(shape->Height) * at_least_one(shape->Depth) *
                 shape->NumChannels * channel_size(shape->Format);

    const struct object *array = memory_add(model);
    if (!array)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(out, &array->address, sizeof array->address);
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate(CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return create(ARRAY, shape, out);
}

CUresult cuArrayCreate(CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    CUDA_ARRAY3D_DESCRIPTOR flat = {0};

    if (shape)
        flat = (CUDA_ARRAY3D_DESCRIPTOR){.Width = shape->Width,
                                         .Height = shape->Height,
                                         .Format = shape->Format,
                                         .NumChannels = shape->NumChannels};
    return create(ARRAY, &flat, out);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned levels)
{
    (void)levels;
    return create(MIPMAP, shape, out);
}

CUresult cuArrayDestroy(CUarray array)
{
    ENTER(NEED_DRIVER);
    return handle_destroy(ARRAY, array, CUDA_ERROR_INVALID_HANDLE);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array)
{
    ENTER(NEED_DRIVER);
    return handle_destroy(MIPMAP, array, CUDA_ERROR_INVALID_HANDLE);
}
