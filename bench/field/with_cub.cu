/* The field trial's operations for CUB. */
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/util_allocator.cuh>

#include <functional>
#include <memory>
#include <stdexcept>

#include "attempt.cuh"

using block = std::unique_ptr<uint32_t, std::function<void(void *)>>;

static const size_t BYTES = COUNT * sizeof(uint32_t);

static void check(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

static block cached_block(cub::CachingDeviceAllocator &cache, size_t bytes)
{
    void *memory = nullptr;

    check(cache.DeviceAllocate(&memory, bytes));
    return {static_cast<uint32_t *>(memory), [&cache](void *used) { cache.DeviceFree(used); }};
}

static block ordered_block(size_t bytes)
{
    void *memory = nullptr;

    check(cudaMallocAsync(&memory, bytes, nullptr));
    return {static_cast<uint32_t *>(memory), [](void *used) { cudaFreeAsync(used, nullptr); }};
}

static void upload(const block &to, const numbers &input)
{
    check(cudaMemcpy(to.get(), input.data(), BYTES, cudaMemcpyHostToDevice));
}

static numbers download(const block &from, size_t count)
{
    numbers result(count);

    check(cudaMemcpy(result.data(), from.get(), count * sizeof(uint32_t), cudaMemcpyDeviceToHost));
    return result;
}

/* The blocks are larger than the default bins, and so bypass the cache. */
static numbers radix_sort(const numbers &input)
{
    cub::CachingDeviceAllocator cache;
    block keys = cached_block(cache, BYTES);
    block sorted = cached_block(cache, BYTES);
    size_t bytes = 0;

    upload(keys, input);
    check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, keys.get(), sorted.get(), COUNT));

    block scratch = cached_block(cache, bytes);
    check(cub::DeviceRadixSort::SortKeys(scratch.get(), bytes, keys.get(), sorted.get(), COUNT));
    return download(sorted, COUNT);
}

/* The cache holds an idle block of another bin, which it frees when an allocation fails. */
static numbers cached_scan(const numbers &input)
{
    cub::CachingDeviceAllocator cache(/* bin_growth */ 2, /* min_bin */ 8, /* max_bin */ 24);
    size_t bytes = 0;

    cached_block(cache, 2 * BYTES).reset();

    block values = cached_block(cache, BYTES);
    upload(values, input);
    check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, values.get(), values.get(), COUNT));

    block scratch = cached_block(cache, bytes);
    check(cub::DeviceScan::ExclusiveSum(scratch.get(), bytes, values.get(), values.get(), COUNT));
    return download(values, COUNT);
}

static numbers histogram(const numbers &input)
{
    const int bins = 1024;
    block samples = ordered_block(BYTES);
    block counts = ordered_block(bins * sizeof(uint32_t));
    size_t bytes = 0;
    auto count = [&](void *scratch) {
        check(cub::DeviceHistogram::HistogramEven(scratch, bytes, samples.get(), counts.get(),
                                                  bins + 1, 0U, LIMIT, COUNT));
    };

    upload(samples, input);
    count(nullptr);

    block scratch = ordered_block(bytes);
    count(scratch.get());
    return download(counts, bins);
}

int main(int argc, char **argv)
{
    return run_operations(
        argc, argv,
        {{"radix_sort", radix_sort}, {"cached_scan", cached_scan}, {"histogram", histogram}});
}
