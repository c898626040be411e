// Throws around CUDA calls, and allocates while the stack is being unwound.
#include <stdexcept>

#include "tests/programs/hosts/take.h"

namespace
{

struct Buffer {
    void *block = nullptr;

    explicit Buffer(size_t kib)
    {
        if (cudaMalloc(&block, kib << 10) != cudaSuccess) {
            cudaGetLastError();
            fprintf(stderr, "failed: %zu\n", kib);
            throw std::runtime_error("no memory");
        }
    }
    ~Buffer()
    {
        cudaFree(block);
    }
};

struct Flusher {
    ~Flusher()
    {
        take(3);
    }
};

int compare(const void *, const void *)
{
    Buffer scratch(2);
    throw std::runtime_error("no order");
}

// Two items are sorted without a buffer that the exception would leak.
void sort()
{
    int items[] = {2, 1};
    Buffer held(1);
    Flusher flusher;

    qsort(items, 2, sizeof *items, compare);
}

void rethrow()
{
    try {
        sort();
    } catch (...) {
        take(4);
        throw;
    }
}

} // namespace

extern "C" void throwing()
{
    int caught = 0;

    for (int i = 0; i < ROUNDS; i++) {
        try {
            rethrow();
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    printf("caught: %d\n", caught);
}
