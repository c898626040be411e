/* Another tool's preload: it wraps cuMemAlloc, and finds the driver by dlopen or by RTLD_NEXT. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

CUresult cuMemAlloc(CUdeviceptr *out, size_t size)
{
    void *scope = getenv("INTERPOSER_NEXT") ? RTLD_NEXT : dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuMemAlloc) *real = dlsym(scope, "cuMemAlloc_v2");

    fputs("interposer: cuMemAlloc\n", stderr);
    return real(out, size);
}
