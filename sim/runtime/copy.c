/* Copies and sets. */
#include "sim/runtime/runtime.h"

static CUresult copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                     cudaStream_t stream)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, stream);
    case cudaMemcpyDeviceToHost:
        return cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, stream);
    case cudaMemcpyDeviceToDevice:
        return cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream);
    default:
        return (CUresult)cudaErrorInvalidMemcpyDirection;
    }
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    FORWARD(copy(to, from, size, kind, stream));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    FORWARD(copy(to, from, size, kind, NULL));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    (void)to_device, (void)from_device;
    FORWARD(copy(to, from, size, cudaMemcpyDeviceToDevice, NULL));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t rows, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    CUDA_MEMCPY2D job = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = (CUdeviceptr)from,
        .srcPitch = from_pitch,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = (CUdeviceptr)to,
        .dstPitch = to_pitch,
        .WidthInBytes = width,
        .Height = rows,
    };

    (void)kind;
    if (width > to_pitch || width > from_pitch)
        return finish((CUresult)cudaErrorInvalidPitchValue);
    FORWARD(cuMemcpy2DAsync(&job, stream));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t rows, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, kind, NULL);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    FORWARD(cuMemsetD8Async((CUdeviceptr)to, (unsigned char)value, size, stream));
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    FORWARD(cuMemsetD8((CUdeviceptr)to, (unsigned char)value, size));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t rows,
                              cudaStream_t stream)
{
    FORWARD(cuMemsetD2D8Async((CUdeviceptr)to, pitch, (unsigned char)value, width, rows, stream));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t rows)
{
    FORWARD(cuMemsetD2D8((CUdeviceptr)to, pitch, (unsigned char)value, width, rows));
}
