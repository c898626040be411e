/* Leaks from inside a namespace, a template and a lambda, all of which the optimiser inlines. */
#include <cuda_runtime.h>

namespace gpu
{
namespace
{
template <typename T> struct Buffer {
    T *data = nullptr;

    bool resize(size_t count)
    {
        return cudaMalloc(&data, count * sizeof(T)) == cudaSuccess; // line: resize
    }
};
} // namespace
} // namespace gpu

/* Named like the runtime's own functions. */
static __attribute__((noinline)) bool cudaSetUpAll(size_t count)
{
    gpu::Buffer<float> first;
    gpu::Buffer<double> second;
    auto grow = [count](auto &buffer) { return buffer.resize(count); };

    if (!grow(first)) // line: first
        return false;
    if (!grow(second))
        return false;
    cudaFree(first.data);
    cudaFree(second.data);
    return true;
}

int main(int argc, char **)
{
    cudaSetUpAll(static_cast<size_t>(argc) << 18);
    return 0;
}
