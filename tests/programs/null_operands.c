/* Gives the libraries what an unchecked allocation left, and null pointers that are in order. */
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>

#include "tests/programs/scenario.h"

static const float one = 1, zero = 0;
static cublasHandle_t blas;
static float *good, *doubtful;

/* Gets the memory after the handles, so that a failure comes last. */
static void allocate(void)
{
    MUST(cublasCreate(&blas));
    MUST(cudaMalloc((void **)&good, MIB));
    cudaMalloc((void **)&doubtful, 7 * MIB); // line: allocation
}

static int finish(void)
{
    cudaDeviceSynchronize();
    cudaFree(doubtful);
    cudaFree(good);
    cublasDestroy(blas);
    return 0;
}

#define PRODUCT(m, k, scale, a, c) \
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, m, 8, k, scale, a, 8, good, 8, &one, c, 8)

static int factor(void)
{
    allocate();
    PRODUCT(8, 8, &one, doubtful, good + 1024); // line: factor
    return finish();
}

static int offset_result(void)
{
    allocate();
    PRODUCT(8, 8, &one, good, doubtful + MIB); // line: offset_result
    return finish();
}

/* The first four bytes of this scale are zero. */
#define TYPED_PRODUCT(a)                                                                        \
    cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &(double){1}, a, CUDA_R_64F, 8, good, \
                 CUDA_R_64F, 8, &(double){0}, good + 1024, CUDA_R_64F, 8, CUBLAS_COMPUTE_64F,   \
                 CUBLAS_GEMM_DEFAULT)

static int typed_factor(void)
{
    allocate();
    TYPED_PRODUCT(doubtful); // line: typed_factor
    return finish();
}

static int transform(void)
{
    cufftHandle plan;

    MUST(cufftPlan1d(&plan, 256, CUFFT_C2C, 1));
    allocate();
    cufftExecC2C(plan, (void *)good, (void *)doubtful, CUFFT_FORWARD); // line: transform
    cufftDestroy(plan);
    return finish();
}

static int convolve(float **in, float **space, bool keeps_size)
{
    const cudnnConvolutionFwdAlgo_t by = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
    cudnnHandle_t dnn;
    cudnnTensorDescriptor_t xy;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t how;

    MUST(cudnnCreate(&dnn));
    MUST(cudnnCreateTensorDescriptor(&xy));
    MUST(cudnnCreateFilterDescriptor(&w));
    MUST(cudnnCreateConvolutionDescriptor(&how));
    MUST(cudnnSetTensor4dDescriptor(xy, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 8, 8));
    MUST(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 1, 1));
    MUST(cudnnSetConvolution2dDescriptor(how, 0, 0, 1, 1, 1, 1, CUDNN_CONVOLUTION,
                                         CUDNN_DATA_FLOAT));
    allocate();

    size_t size = *space || keeps_size ? MIB / 2 : 0;
    cudnnConvolutionForward(dnn, &one, xy, *in, w, good, how, by, *space, size, &zero, xy,
                            good + 1024);
    cudnnDestroyConvolutionDescriptor(how);
    cudnnDestroyFilterDescriptor(w);
    cudnnDestroyTensorDescriptor(xy);
    cudnnDestroy(dnn);
    return finish();
}

static int image(void)
{
    return convolve(&doubtful, &(float *){NULL}, false); // line: image
}

static int workspace(void)
{
    return convolve(&good, &doubtful, true); // line: workspace
}

static int empty_workspace(void)
{
    return convolve(&good, &doubtful, false);
}

static int empty_products(void)
{
    allocate();
    PRODUCT(doubtful ? 8 : 0, 8, &one, doubtful, doubtful);
    PRODUCT(8, doubtful ? 8 : 0, &one, doubtful, good + 1024);
    PRODUCT(8, 8, doubtful ? &one : &zero, doubtful, good + 1024);
    return finish();
}

/* As a test of the library's own checks does, with or without a fault. */
static int always_null(void)
{
    allocate();
    cufftExecC2C(-1, NULL, NULL, CUFFT_FORWARD);
    return finish();
}

SCENARIOS(SCENARIO(factor), SCENARIO(offset_result), SCENARIO(typed_factor), SCENARIO(transform),
          SCENARIO(image), SCENARIO(workspace), SCENARIO(empty_workspace), SCENARIO(empty_products),
          SCENARIO(always_null))
