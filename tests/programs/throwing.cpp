// Dies of an exception when its allocation fails: by a mistake, or because it gives up.
#include <cuda_runtime.h>

#include <stdexcept>
#include <string>
#include <vector>

// NOLINTNEXTLINE(bugprone-exception-escape): that is what the tests need
int main(int count, char **words)
{
    std::vector<void *> buffers;
    void *buffer = nullptr;

    if (cudaMalloc(&buffer, 1 << 20) == cudaSuccess)
        buffers.push_back(buffer);
    else if (count > 1 && std::string(words[1]) == "gives_up")
        throw std::runtime_error("no buffer");
    return cudaFree(buffers.at(0));
}
