// The stand-in's libc10.so, with the engine for backward passes.
#include "c10.h"

#include <thread>

c10::Allocator::~Allocator() = default;
c10::DeviceAllocator::~DeviceAllocator() = default;

#ifdef OTHER_ORDER
int c10::Allocator::count_devices() const
{
    return 1;
}
#endif

void c10::reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, Device)
{
}

void torch::autograd::Engine::thread_init()
{
    try {
        work();
    } catch (...) {
        error = std::current_exception();
    }
}

void torch::autograd::Engine::execute(const std::function<void()> &pass,
                                      const std::function<void(Engine *)> &start)
{
    work = pass;
    std::thread(start, this).join();
    if (error)
        std::rethrow_exception(error);
}
