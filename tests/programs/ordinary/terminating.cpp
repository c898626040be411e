/* An exception that nothing catches, in a program whose terminate handler exits. */
#include <cuda_runtime_api.h>
#include <stdexcept>
#include <unistd.h>

static void *take()
{
    void *block = nullptr;

    if (cudaMalloc(&block, 1 << 20) != cudaSuccess)
        throw std::runtime_error("out of memory"); // line: throw
    return block;
}

int main(int argc, char **) // NOLINT(bugprone-exception-escape): that is the defect
{
    std::set_terminate([] { _exit(1); });
    if (argc == 1)
        return cudaFree(take());
    try {
        return cudaFree(take());
    } catch (const std::runtime_error &) {
        _exit(1);
    }
}
