/* What nvcc's generated code calls to register and launch kernels. No kernel runs. */
#include "sim/runtime/runtime.h"
#include "sim/unimplemented.h"

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

static _Thread_local struct configuration pending;

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    FORWARD(cuLaunchKernel((CUfunction)kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                           (unsigned)shared_bytes, stream, arguments, NULL));
}

/* The toolkit declares these for C++ only. Those that ignore their arguments leave them out. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(bugprone-reserved-identifier)

#define IGNORED(name) \
    void name(void)   \
    {                 \
    }
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaRegisterFunction)
IGNORED(__cudaRegisterVar)
IGNORED(__cudaRegisterHostVar)

void **__cudaRegisterFatBinary(void)
{
    static void *binary;
    return &binary;
}

void __cudaRegisterManagedVar(void)
{
    unimplemented("__managed__ variables");
}

char __cudaInitModule(void)
{
    return 1;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    pending = (struct configuration){grid, block, shared_bytes, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream)
{
    *grid = pending.grid;
    *block = pending.block;
    *shared_bytes = pending.shared_bytes;
    *stream = pending.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function)
{
    *kernel = (cudaKernel_t)function;
    return cudaSuccess;
}

extern __typeof__(cudaLaunchKernel) __cudaLaunchKernel __attribute__((alias("cudaLaunchKernel")));
extern __typeof__(cudaLaunchKernel) __cudaLaunchKernel_ptsz
    __attribute__((alias("cudaLaunchKernel")));

// NOLINTEND(bugprone-reserved-identifier)
