/* Arrays. */
#include "sim/runtime/runtime.h"

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

/* Only the size of an element matters here. */
static CUDA_ARRAY3D_DESCRIPTOR shape_of(const struct cudaChannelFormatDesc *format,
                                        struct cudaExtent extent)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        extent.width, extent.height, extent.depth, CU_AD_FORMAT_FLOAT, 0, 0};

    if (!format)
        return shape;
    if (format->x < 32)
        shape.Format = format->x == 8 ? CU_AD_FORMAT_UNSIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT16;
    shape.NumChannels = (unsigned)(!!format->x + !!format->y + !!format->z + !!format->w);
    return shape;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *out, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(format, extent);

    shape.Flags = flags;
    if (out)
        *out = NULL;
    FORWARD(cuArray3DCreate((CUarray *)out, &shape));
}

cudaError_t cudaMallocArray(cudaArray_t *out, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags)
{
    return cudaMalloc3DArray(out, format, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *out,
                                     const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent extent, unsigned levels, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(format, extent);

    shape.Flags = flags;
    if (out)
        *out = NULL;
    FORWARD(cuMipmappedArrayCreate((CUmipmappedArray *)out, &shape, levels));
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    FORWARD(array ? cuArrayDestroy((CUarray)array) : CUDA_SUCCESS);
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array)
{
    FORWARD(array ? cuMipmappedArrayDestroy((CUmipmappedArray)array) : CUDA_SUCCESS);
}
