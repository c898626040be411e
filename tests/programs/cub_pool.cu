// Takes blocks from CUB's caching allocator, which keeps them for good. After a fault it asks for
// a smaller one twice. With "leak", it then also loses a block of its own.
#include <cstring>
#include <cub/util_allocator.cuh>

static cub::CachingDeviceAllocator pool(2, 10, 24, cub::CachingDeviceAllocator::INVALID_SIZE, true);

__attribute__((noinline)) static void lose_a_block()
{
    void *block = nullptr;

    cudaMalloc(&block, 3 << 20);
}

int main(int, char **argv)
{
    void *whole = nullptr;
    void *parts[2] = {};

    if (pool.DeviceAllocate(&whole, 8 << 20) == cudaSuccess)
        return pool.DeviceFree(whole);
    cudaGetLastError();
    if (strcmp(argv[1], "leak") == 0)
        lose_a_block();
    for (void *&part : parts)
        pool.DeviceAllocate(&part, 4 << 20);
    for (void *part : parts)
        pool.DeviceFree(part);
    return 0;
}
