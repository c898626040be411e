// A stand-in for those parts of PyTorch that the injector hooks. It has the same symbols, the same
// layouts and the same order of virtual functions, and its pool behaves as PyTorch's does.
#ifndef CUFAULT_TESTS_PROGRAMS_TORCH_C10_H
#define CUFAULT_TESTS_PROGRAMS_TORCH_C10_H

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

namespace c10
{
struct Device {
    int8_t type, index;
};

struct DataPtr {
    void *data;
    std::unique_ptr<void, void (*)(void *)> context;
    Device device;
};

struct OutOfMemoryError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Allocator {
    virtual ~Allocator();
#ifdef OTHER_ORDER
    // A version that the hook does not know has this in the place of allocate().
    virtual int count_devices() const;
#endif
    virtual DataPtr allocate(size_t size) = 0;
};

struct DeviceAllocator : Allocator {
    ~DeviceAllocator() override;
    virtual void emptyCache() = 0;
};

void reportMemoryUsageToProfiler(void *block, int64_t size, size_t allocated, size_t reserved,
                                 Device device);

namespace cuda
{
struct CUDAStream {
    Device device;
    int64_t id;
};

CUDAStream getCurrentCUDAStream(int8_t device);
CUDAStream getStreamFromExternal(cudaStream_t stream, int8_t device);
void setCurrentCUDAStream(CUDAStream stream);

namespace CUDACachingAllocator
{
struct CUDAAllocator : DeviceAllocator {
    virtual void *raw_alloc(size_t size) = 0;
    virtual void *raw_alloc_with_stream(size_t size, cudaStream_t stream) = 0;
    virtual void raw_delete(void *block) = 0;
    virtual int count_failures() = 0;
};

extern std::atomic<CUDAAllocator *> allocator;
} // namespace CUDACachingAllocator
} // namespace cuda
} // namespace c10

namespace torch
{
namespace autograd
{
// It runs a backward pass in a thread of its own, while the caller waits.
struct Engine {
    void execute(const std::function<void()> &pass, const std::function<void(Engine *)> &start);
    void thread_init();

    std::function<void()> work;
    std::exception_ptr error;
};
} // namespace autograd
} // namespace torch

#endif
