#include "gpu_helper/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/process/gpu_helper_protocol.h"

/* The second step lets cuda.h add each function's version. */
#define QUOTED(text) #text
#define SYMBOL(function) QUOTED(function)

struct driver driver;

bool driver_load(void)
{
    const char *name = getenv(GPU_HELPER_DRIVER_VARIABLE);
    void *library = name ? dlopen(name, RTLD_NOW) : NULL;
    bool whole = library != NULL;

#define LOAD(function) whole = whole && (driver.function = dlsym(library, SYMBOL(function)));
    DRIVER_FUNCTIONS(LOAD)
    return whole;
}

bool driver_start(void)
{
    return driver_load() && driver.cuInit(0) == CUDA_SUCCESS;
}

bool driver_enter(int device)
{
    static CUcontext contexts[MAX_CARDS];

    return (contexts[device] || !driver.cuDevicePrimaryCtxRetain(&contexts[device], device)) &&
           !driver.cuCtxSetCurrent(contexts[device]);
}

uint64_t driver_free_bytes(void)
{
    size_t free_bytes;
    size_t total;

    return driver.cuMemGetInfo(&free_bytes, &total) == CUDA_SUCCESS ? free_bytes : 0;
}
