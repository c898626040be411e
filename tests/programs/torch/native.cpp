// Uses the allocator from C++. Usage: native tensors|raw|leak
#include <cstdio>
#include <string>
#include <vector>

#include "c10.h"

using c10::cuda::CUDACachingAllocator::allocator;

static const size_t size = 3 << 20;

static void step(const std::string &mode)
{
    if (mode == "tensors") {
        c10::DataPtr tensor = allocator.load()->allocate(size); // line: tensor
        return;
    }

    void *first = allocator.load()->raw_alloc(size); // line: raw
    std::unique_ptr<void, void (*)(void *)> guard(
        mode == "leak" ? nullptr : first, [](void *block) { allocator.load()->raw_delete(block); });

    allocator.load()->raw_delete(allocator.load()->raw_alloc_with_stream(2 * size, nullptr));
    if (!guard)
        allocator.load()->raw_delete(first);
}

int main(int, char **argv)
{
#ifdef OTHER_ORDER
    std::printf("devices: %d\n", allocator.load()->count_devices());
#endif
    cudaFree(nullptr);
    for (int done = 0, failed = 0; done < 4;) {
        try {
            step(argv[1]);
            done++;
        } catch (const c10::OutOfMemoryError &error) {
            std::fprintf(stderr, "%s\nfailures: %d, stream: %d\n", error.what(),
                         allocator.load()->count_failures(),
                         static_cast<int>(c10::cuda::getCurrentCUDAStream(-1).id));
            if (++failed == 100)
                return 1;
        }
    }
    std::puts("done");
    return 0;
}
