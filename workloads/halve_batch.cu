/* Works through a data set in batches of stream-ordered memory, halving the batch until it fits. */
#include "error_paths.cuh"

static const size_t ITEMS = 8 * MIB;
static const size_t SMALLEST_BATCH = ITEMS / 64;

struct batch {
    size_t count;
    uint32_t *input, *output;
};

static cudaError_t allocate_batch(struct batch *batch, cudaStream_t stream)
{
    size_t size = batch->count * sizeof(uint32_t);
    cudaError_t status;

    status = cudaMallocAsync(&batch->input, size, stream); // reported: leak endless-retry
    if (status != cudaSuccess)
        return status;
    status = cudaMallocAsync(&batch->output, size, stream); // reported: crash
    if (status == cudaSuccess || defect == IGNORED_FAILURE)
        return cudaSuccess;
    if (defect != LEAK)
        cudaFreeAsync(batch->input, stream);
    if (defect == DOUBLE_FREE)
        cudaFreeAsync(batch->input, stream); // reported: double-free
    return status;
}

static bool fit_batch(struct batch *batch, cudaStream_t stream)
{
    for (;;) {
        cudaError_t status = allocate_batch(batch, stream);
        if (status == cudaSuccess)
            return true;
        cudaGetLastError();
        report_low_memory();
        if (batch->count > SMALLEST_BATCH)
            batch->count /= 2;
        else if (defect != ENDLESS_RETRY)
            return succeeded(status);
    }
}

static __global__ void add_tripled(uint32_t *output, const uint32_t *input, size_t count)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count)
        output[i] += 3 * input[i];
}

static uint32_t tripled(size_t i)
{
    return (uint32_t)(3 * i);
}

static bool run_batch(const struct batch *batch, size_t first, uint32_t *host, cudaStream_t stream)
{
    size_t size = batch->count * sizeof *host;

    for (size_t i = 0; i < batch->count; i++)
        host[i] = (uint32_t)(first + i);
    if (!succeeded(cudaMemsetAsync(batch->output, 0, size, stream))) // reported: ignored-failure
        return false;
    if (!succeeded(cudaMemcpyAsync(batch->input, host, size, cudaMemcpyHostToDevice, stream)))
        return false;
    add_tripled<<<blocks_for(batch->count), BLOCK, 0, stream>>>(batch->output, batch->input,
                                                                batch->count);
    return succeeded(cudaGetLastError()) &&
           succeeded(cudaMemcpyAsync(host, batch->output, size, cudaMemcpyDeviceToHost, stream)) &&
           succeeded(cudaStreamSynchronize(stream)) && verify(host, first, batch->count, tripled);
}

static bool run_all(uint32_t *host, cudaStream_t stream)
{
    struct batch batch = {ITEMS / 2, NULL, NULL};
    bool ok = true;

    for (size_t first = 0; ok && first < ITEMS; first += batch.count) {
        if (!fit_batch(&batch, stream))
            return false;
        ok = run_batch(&batch, first, host, stream);
        cudaFreeAsync(batch.input, stream);
        cudaFreeAsync(batch.output, stream);
    }
    return ok;
}

int main(int argc, char **argv)
{
    cudaStream_t stream;
    uint32_t *host;

    choose_defect(argc, argv);
    if (!succeeded(cudaStreamCreate(&stream)))
        return 1;

    bool ok = succeeded(cudaMallocHost(&host, ITEMS / 2 * sizeof *host));
    if (ok) {
        ok = run_all(host, stream);
        cudaFreeHost(host);
    }
    cudaStreamDestroy(stream);
    return finish(ok);
}
