// The stand-in's libc10_cuda.so. PyTorch's own variables choose its back end.
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "c10.h"

namespace c10
{
namespace cuda
{
static thread_local CUDAStream current_stream = {{1, 0}, 0};

CUDAStream getCurrentCUDAStream(int8_t)
{
    return current_stream;
}

CUDAStream getStreamFromExternal(cudaStream_t stream, int8_t device)
{
    return {{1, device}, reinterpret_cast<int64_t>(stream)};
}

void setCurrentCUDAStream(CUDAStream stream)
{
    current_stream = stream;
}

namespace CUDACachingAllocator
{
namespace
{
struct Block {
    size_t size;
    int64_t stream;
    bool is_free;
};

// A freed block is kept for the next request of its size on its stream.
struct DeviceCachingAllocator {
    std::map<void *, Block> blocks;

    void release()
    {
        for (auto entry = blocks.begin(); entry != blocks.end();) {
            if (entry->second.is_free)
                cudaFree(entry->first);
            entry = entry->second.is_free ? blocks.erase(entry) : std::next(entry);
        }
    }

    void *malloc(size_t size, int64_t stream)
    {
        void *block = nullptr;

        for (auto &entry : blocks)
            if (entry.second.is_free && entry.second.size == size && entry.second.stream == stream)
                block = entry.first;
        for (int tries = 0; !block && tries < 2; tries++) {
            if (tries)
                release();
            if (cudaMalloc(&block, size) != cudaSuccess)
                cudaGetLastError();
        }
        if (block) {
            blocks[block] = {size, stream, false};
            reportMemoryUsageToProfiler(block, static_cast<int64_t>(size), 0, 0, {1, 0});
        }
        return block;
    }

    void free(void *block)
    {
        blocks[block].is_free = true;
        reportMemoryUsageToProfiler(block, -static_cast<int64_t>(blocks[block].size), 0, 0, {1, 0});
    }
};

struct StandInAllocator final : CUDAAllocator {
    const char *settings = std::getenv("PYTORCH_CUDA_ALLOC_CONF");
    bool is_async = settings && std::string(settings) == "backend:cudaMallocAsync";
    bool is_uncached = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    DeviceCachingAllocator cache;
    std::mutex mutex;
    int failures = 0;

    void *take(size_t size, int64_t stream)
    {
        if (size >> 60)
            throw OutOfMemoryError("CUDA out of memory. Tried to allocate more than 1EB memory.");

        std::lock_guard<std::mutex> lock(mutex);
        void *block = nullptr;

        if (is_uncached && cudaMalloc(&block, size) != cudaSuccess)
            throw std::runtime_error(std::string("CUDA error: ") +
                                     cudaGetErrorString(cudaGetLastError()));
        if (is_async && cudaMallocAsync(&block, size, nullptr) != cudaSuccess)
            cudaGetLastError();
        if (!is_async && !is_uncached)
            block = cache.malloc(size, stream);
        if (block)
            return block;
        failures++;
        throw OutOfMemoryError("CUDA out of memory. Tried to allocate " + std::to_string(size) +
                               " bytes.");
    }

    DataPtr allocate(size_t size) override
    {
        void *block = take(size, current_stream.id);
        return {
            block, {block, [](void *context) { allocator.load()->raw_delete(context); }}, {1, 0}};
    }

    void *raw_alloc(size_t size) override
    {
        return take(size, current_stream.id);
    }

    void *raw_alloc_with_stream(size_t size, cudaStream_t stream) override
    {
        return take(size, reinterpret_cast<int64_t>(stream));
    }

    void raw_delete(void *block) override
    {
        std::lock_guard<std::mutex> lock(mutex);

        if (is_uncached)
            cudaFree(block);
        else if (is_async)
            cudaFreeAsync(block, nullptr);
        else
            cache.free(block);
    }

    void emptyCache() override
    {
        std::lock_guard<std::mutex> lock(mutex);
        cache.release();
    }

    int count_failures() override
    {
        return failures;
    }
};
} // namespace

std::atomic<CUDAAllocator *> allocator(new StandInAllocator);
} // namespace CUDACachingAllocator
} // namespace cuda
} // namespace c10
