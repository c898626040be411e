/* Links no CUDA library, so that closing the driver or the runtime can really unload it. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "tests/programs/scenario.h"

#define FIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

/* Takes the addresses that have come free, so that the next load is elsewhere. */
static void unload(void *library)
{
    MUST(dlclose(library));
    for (int i = 0; i < 500; i++)
        MUST(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

static int driver(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("libcuda.so.1", RTLD_NOW);
        CUcontext context;
        CUdeviceptr block;

        MUST(!library);
        MUST(FIND(library, cuInit)(0));
        MUST(FIND(library, cuDevicePrimaryCtxRetain)(&context, 0));
        MUST(FIND(library, cuCtxSetCurrent)(context));
        if (FIND(library, cuMemAlloc_v2)(&block, 1 << 10) == CUDA_SUCCESS)
            MUST(FIND(library, cuMemFree_v2)(block));
        else
            fputs("failed: 1\n", stderr);
        MUST(FIND(library, cuCtxSetCurrent)(NULL));
        MUST(FIND(library, cuDevicePrimaryCtxRelease_v2)(0));
        unload(library);
    }
    return 0;
}

/* The runtime comes and goes with the plugin that links it. */
static int runtime(void)
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(getenv("FIRST"), RTLD_NOW);

        MUST(!plugin);
        ((uintptr_t(*)(size_t))dlsym(plugin, "enter"))(1);
        unload(plugin);
    }
    return 0;
}

SCENARIOS(SCENARIO(driver), SCENARIO(runtime))
