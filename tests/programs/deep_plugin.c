/* Reaches the driver and cuFFT by linking and by dlsym(). It is opened with RTLD_DEEPBIND. */
#include <cufft.h>
#include <dlfcn.h>

#include "tests/programs/scenario.h"

int work(void);

int work(void)
{
    __typeof__(cuMemAlloc) *looked_up = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
    CUdeviceptr block;
    cufftHandle plan;

    MUST(cudaFree(NULL));
    printf("status: %d\n", cuMemAlloc(&block, 7 * MIB));
    printf("status: %d\n", looked_up(&block, 7 * MIB));
    printf("status: %d\n", cufftCreate(&plan));
    return 0;
}
