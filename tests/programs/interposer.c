/* Another tool's preload: it wraps cuMemAlloc, and finds the driver by dlopen or by RTLD_NEXT. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

CUresult cuMemAlloc(CUdeviceptr *out, size_t size)
{
    void *scope = getenv("INTERPOSER_NEXT") ? RTLD_NEXT : dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuMemAlloc) *real = dlsym(scope, "cuMemAlloc_v2");

    fputs("interposer: cuMemAlloc\n", stderr);
    return real(out, size);
}

/* Makes the driver's start take host memory, as the real one's does. */
CUresult cuInit(unsigned flags)
{
    static char *volatile ballast;
    __typeof__(cuInit) *real = dlsym(RTLD_NEXT, "cuInit");

    if (getenv("INTERPOSER_BALLAST") && !ballast)
        ballast = memset(malloc(100 << 20), 1, 100 << 20);
    return real ? real(flags) : CUDA_ERROR_NOT_FOUND;
}

/* Makes a context take time to start, as a real one does. */
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    __typeof__(cuDevicePrimaryCtxRetain) *real = dlsym(RTLD_NEXT, "cuDevicePrimaryCtxRetain");

    usleep(20000);
    return real ? real(context, device) : CUDA_ERROR_NOT_FOUND;
}
