/* A cuDNN convolution that falls back to algorithms with less workspace. */
#include <cudnn.h>

#include "workload.cuh"

enum form {
    CORRECT,
    DESCRIPTOR_LEAK, /* when there is no memory for the workspace */
    WORKSPACE_LEAK,  /* when the convolution fails */
};

static const int IMAGES = 4, CHANNELS = 8, SIDE = 64, WINDOW = 3;
static const size_t VALUES = (size_t)IMAGES * CHANNELS * SIDE * SIDE;
static const size_t WEIGHTS = (size_t)CHANNELS * CHANNELS * WINDOW * WINDOW;

struct layer {
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t shape; /* of the input and the output */
    cudnnFilterDescriptor_t filter;
    float *input, *weights, *output;
};

static enum form form;

static float input_at(size_t i)
{
    return (float)(i % 7) - 3;
}

static float weight_at(size_t i)
{
    return (float)(i % 5) - 2;
}

static double output_at(size_t i)
{
    int column = (int)(i % SIDE);
    int row = (int)(i / SIDE % SIDE);
    size_t plane = i / SIDE / SIDE;
    double sum = 0;

    for (size_t tap = 0; tap < WEIGHTS / CHANNELS; tap++) {
        int x = column + (int)(tap % WINDOW) - 1;
        int y = row + (int)(tap / WINDOW % WINDOW) - 1;
        size_t source = plane / CHANNELS * CHANNELS + tap / WINDOW / WINDOW;

        if (x >= 0 && x < SIDE && y >= 0 && y < SIDE)
            sum += input_at((source * SIDE + y) * SIDE + x) *
                   weight_at(plane % CHANNELS * (WEIGHTS / CHANNELS) + tap);
    }
    return sum;
}

static bool done(cudnnStatus_t status)
{
    if (status != CUDNN_STATUS_SUCCESS)
        fprintf(stderr, "cuDNN: %s\n", cudnnGetErrorString(status));
    return status == CUDNN_STATUS_SUCCESS;
}

static bool try_algorithm(const struct layer *layer, cudnnConvolutionFwdAlgo_t algorithm)
{
    const float one = 1, zero = 0;
    cudnnConvolutionDescriptor_t method;
    void *workspace = NULL;
    size_t size = 0;

    if (!done(cudnnCreateConvolutionDescriptor(&method))) // reported: descriptor-leak
        return false;

    bool ok =
        done(cudnnSetConvolution2dDescriptor(method, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                             CUDNN_DATA_FLOAT)) &&
        done(cudnnGetConvolutionForwardWorkspaceSize(layer->handle, layer->shape, layer->filter,
                                                     method, layer->shape, algorithm, &size));
    if (ok && size && cudaMalloc(&workspace, size) != cudaSuccess) { // reported: workspace-leak
        ok = succeeded(cudaGetLastError());
        if (form == DESCRIPTOR_LEAK)
            return false;
    }
    ok = ok && done(cudnnConvolutionForward(layer->handle, &one, layer->shape, layer->input,
                                            layer->filter, layer->weights, method, algorithm,
                                            workspace, size, &zero, layer->shape, layer->output));
    if (ok || form != WORKSPACE_LEAK)
        cudaFree(workspace);
    cudnnDestroyConvolutionDescriptor(method);
    return ok;
}

static bool convolve(const struct layer *layer)
{
    return try_algorithm(layer, CUDNN_CONVOLUTION_FWD_ALGO_FFT) ||
           try_algorithm(layer, CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING) ||
           try_algorithm(layer, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
}

static bool layer_init(struct layer *layer)
{
    return done(cudnnCreate(&layer->handle)) && done(cudnnCreateTensorDescriptor(&layer->shape)) &&
           done(cudnnCreateFilterDescriptor(&layer->filter)) &&
           done(cudnnSetTensor4dDescriptor(layer->shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT,
                                           IMAGES, CHANNELS, SIDE, SIDE)) &&
           done(cudnnSetFilter4dDescriptor(layer->filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
                                           CHANNELS, CHANNELS, WINDOW, WINDOW)) &&
           succeeded(cudaMalloc(&layer->input, VALUES * sizeof(float))) &&
           succeeded(cudaMalloc(&layer->output, VALUES * sizeof(float))) &&
           succeeded(cudaMalloc(&layer->weights, WEIGHTS * sizeof(float))) &&
           upload(layer->input, VALUES, input_at) && upload(layer->weights, WEIGHTS, weight_at);
}

static void layer_free(const struct layer *layer)
{
    cudaFree(layer->input);
    cudaFree(layer->output);
    cudaFree(layer->weights);
    cudnnDestroyFilterDescriptor(layer->filter);
    cudnnDestroyTensorDescriptor(layer->shape);
    if (layer->handle)
        cudnnDestroy(layer->handle);
}

int main(int argc, char **argv)
{
    struct layer layer = {};

    form = (enum form)choose_form(argc, argv, "correct descriptor-leak workspace-leak");

    bool ok = layer_init(&layer) && convolve(&layer) &&
              verify_near(layer.output, VALUES, output_at, 1e-2);
    layer_free(&layer);
    return finish(ok);
}
