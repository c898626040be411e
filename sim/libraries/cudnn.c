/* cuDNN's handles, and the legacy forward convolution in two dimensions. */
#include <cudnn.h>

#include "sim/libraries/library.h"

enum {
    DNN = 0xd11,
    TENSOR,
    FILTER,
    CONVOLUTION,
};

struct cudnnContext {
    struct handle base;
    void *pinned;
};

struct cudnnTensorStruct {
    struct handle base;
    int n, c, h, w;
};

struct cudnnFilterStruct {
    struct handle base;
    int k, c, h, w;
};

struct cudnnConvolutionStruct {
    struct handle base;
    int pad[2], stride[2], dilation[2];
};

static cudnnStatus_t fill(struct cudnnContext *handle)
{
    if (!library_start())
        return CUDNN_STATUS_NOT_INITIALIZED;
    if (!handle_allocate(&handle->base, 25344) || !handle_allocate(&handle->base, 4))
        return CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
    return cuMemHostAlloc(&handle->pinned, 4, 0) == CUDA_SUCCESS ? CUDNN_STATUS_SUCCESS
                                                                 : CUDNN_STATUS_INTERNAL_ERROR;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *out)
{
    if (!out)
        return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
    *out = handle_new(DNN, sizeof **out);

    cudnnStatus_t status = *out ? fill(*out) : CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    if (status != CUDNN_STATUS_SUCCESS) {
        cudnnDestroy(*out);
        *out = NULL;
    }
    return status;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    if (!handle)
        return CUDNN_STATUS_SUCCESS;
    if (!handle_is(handle, DNN))
        return CUDNN_STATUS_BAD_PARAM;
    handle_free_blocks(&handle->base);
    if (handle->pinned)
        cuMemFreeHost(handle->pinned);
    handle->base.type = 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream)
{
    if (!handle_is(handle, DNN))
        return CUDNN_STATUS_BAD_PARAM;
    handle->base.stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

size_t cudnnGetVersion(void)
{
    return CUDNN_VERSION;
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int *value)
{
    static const int version[] = {CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL};
    return library_property(type, version, value) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

size_t cudnnGetCudartVersion(void)
{
    return CUDA_VERSION;
}

const char *cudnnGetErrorString(cudnnStatus_t status)
{
    switch (status) {
#define STATUS(name, code) \
    case code:             \
        return #name;
#include "cudnn_statuses.def"
    default:
        return "CUDNN_UNKNOWN_STATUS";
    }
}

#define DESCRIPTOR(Name, TYPE)                                                                   \
    cudnnStatus_t cudnnCreate##Name##Descriptor(cudnn##Name##Descriptor_t *out)                  \
    {                                                                                            \
        if (!out)                                                                                \
            return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;                                          \
        *out = handle_new(TYPE, sizeof **out);                                                   \
        return *out ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED; \
    }                                                                                            \
    cudnnStatus_t cudnnDestroy##Name##Descriptor(cudnn##Name##Descriptor_t descriptor)           \
    {                                                                                            \
        if (!handle_is(descriptor, TYPE))                                                        \
            return descriptor ? CUDNN_STATUS_BAD_PARAM : CUDNN_STATUS_SUCCESS;                   \
        descriptor->base.type = 0;                                                               \
        return CUDNN_STATUS_SUCCESS;                                                             \
    }
DESCRIPTOR(Tensor, TENSOR)
DESCRIPTOR(Filter, FILTER)
DESCRIPTOR(Convolution, CONVOLUTION)

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w)
{
    (void)format, (void)type;
    if (!handle_is(tensor, TENSOR) || n < 1 || c < 1 || h < 1 || w < 1)
        return CUDNN_STATUS_BAD_PARAM;
    *tensor = (struct cudnnTensorStruct){tensor->base, n, c, h, w};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w)
{
    (void)format, (void)type;
    if (!handle_is(filter, FILTER) || k < 1 || c < 1 || h < 1 || w < 1)
        return CUDNN_STATUS_BAD_PARAM;
    *filter = (struct cudnnFilterStruct){filter->base, k, c, h, w};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t method, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type)
{
    (void)mode, (void)type;
    if (!handle_is(method, CONVOLUTION) || pad_h < 0 || pad_w < 0 || u < 1 || v < 1 ||
        dilation_h < 1 || dilation_w < 1)
        return CUDNN_STATUS_BAD_PARAM;
    *method = (struct cudnnConvolutionStruct){
        method->base, {pad_h, pad_w}, {u, v}, {dilation_h, dilation_w}};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t method, cudnnMathType_t type)
{
    (void)type;
    return handle_is(method, CONVOLUTION) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

static int output_side(cudnnConvolutionDescriptor_t method, int axis, int input, int filter)
{
    int reach = (filter - 1) * method->dilation[axis] + 1;
    return 1 + (input + 2 * method->pad[axis] - reach) / method->stride[axis];
}

cudnnStatus_t cudnnGetConvolution2dForwardOutputDim(cudnnConvolutionDescriptor_t method,
                                                    cudnnTensorDescriptor_t x,
                                                    cudnnFilterDescriptor_t filter, int *n, int *c,
                                                    int *h, int *w)
{
    if (!handle_is(method, CONVOLUTION) || !method->stride[0] || !handle_is(x, TENSOR) ||
        !handle_is(filter, FILTER) || !n || !c || !h || !w)
        return CUDNN_STATUS_BAD_PARAM;
    *n = x->n;
    *c = filter->k;
    *h = output_side(method, 0, x->h, filter->h);
    *w = output_side(method, 1, x->w, filter->w);
    return CUDNN_STATUS_SUCCESS;
}

#define PROBLEM                                                                      \
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t filter, \
        cudnnConvolutionDescriptor_t method, cudnnTensorDescriptor_t y

/* An estimate: one algorithm needs nothing, one the unfolded input, and the others twice that. */
cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(PROBLEM, cudnnConvolutionFwdAlgo_t algorithm,
                                                      size_t *bytes)
{
    if (!handle_is(handle, DNN) || !handle_is(x, TENSOR) || !handle_is(filter, FILTER) ||
        !handle_is(method, CONVOLUTION) || !handle_is(y, TENSOR) || !bytes)
        return CUDNN_STATUS_BAD_PARAM;
    if (algorithm == CUDNN_CONVOLUTION_FWD_ALGO_DIRECT)
        return CUDNN_STATUS_NOT_SUPPORTED;
    *bytes = sizeof(float) * (size_t)(y->n * filter->c) * (size_t)(y->h * y->w) *
             (size_t)(filter->h * filter->w);
    if (algorithm != CUDNN_CONVOLUTION_FWD_ALGO_GEMM)
        *bytes *= algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM ? 0 : 2;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(PROBLEM, int wanted, int *count,
                                                     cudnnConvolutionFwdAlgoPerf_t *results)
{
    static const cudnnConvolutionFwdAlgo_t ranking[] = {CUDNN_CONVOLUTION_FWD_ALGO_FFT,
                                                        CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
                                                        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM};

    if (wanted < 1 || !count || !results)
        return CUDNN_STATUS_BAD_PARAM;
    for (*count = 0; *count < wanted && *count < (int)(sizeof ranking / sizeof *ranking);
         ++*count) {
        cudnnConvolutionFwdAlgoPerf_t *result = &results[*count];

        *result = (cudnnConvolutionFwdAlgoPerf_t){.algo = ranking[*count], .time = -1};
        if (cudnnGetConvolutionForwardWorkspaceSize(handle, x, filter, method, y, result->algo,
                                                    &result->memory) != CUDNN_STATUS_SUCCESS)
            return CUDNN_STATUS_BAD_PARAM;
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha,
                                      cudnnTensorDescriptor_t x, const void *input,
                                      cudnnFilterDescriptor_t filter, const void *weights,
                                      cudnnConvolutionDescriptor_t method,
                                      cudnnConvolutionFwdAlgo_t algorithm, void *workspace,
                                      size_t workspace_bytes, const void *beta,
                                      cudnnTensorDescriptor_t y, void *output)
{
    size_t needed;
    cudnnStatus_t status =
        cudnnGetConvolutionForwardWorkspaceSize(handle, x, filter, method, y, algorithm, &needed);

    if (status != CUDNN_STATUS_SUCCESS)
        return status;
    if (!alpha || !beta || !input || !weights || !output ||
        (needed && (!workspace || workspace_bytes < needed)))
        return CUDNN_STATUS_BAD_PARAM;
    return handle_run(&handle->base) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}
