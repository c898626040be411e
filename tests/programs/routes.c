/* Reaches cuMemAlloc and its kin by each route, without linking CUDA, and prints the status. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

typedef CUresult allocate_function(CUdeviceptr *out, size_t size, CUstream unused_if_plain);
typedef CUresult lookup_function(const char *name, void **out, int version, cuuint64_t flags,
                                 CUdriverProcAddressQueryResult *unused_if_old);

static void *start(int scope)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | scope);
    CUcontext context;

    MUST(!driver);
    MUST(((__typeof__(cuInit) *)dlsym(driver, "cuInit"))(0));
    MUST(((__typeof__(cuDevicePrimaryCtxRetain) *)dlsym(driver, "cuDevicePrimaryCtxRetain"))(
        &context, 0));
    MUST(((__typeof__(cuCtxSetCurrent) *)dlsym(driver, "cuCtxSetCurrent"))(context));
    return driver;
}

static int allocate_with(allocate_function *allocate)
{
    CUdeviceptr block;

    MUST(!allocate);
    printf("status %d\n", allocate(&block, MIB, NULL));
    return 0;
}

static void *look_up(lookup_function *lookup, const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;

    MUST(lookup(name, &function, version, flags, NULL));
    return function;
}

static int by_handle(void)
{
    return allocate_with(dlsym(start(RTLD_LOCAL), "cuMemAlloc_v2"));
}

static int by_default_scope(void)
{
    start(RTLD_GLOBAL);
    return allocate_with(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
}

static int by_next(void)
{
    start(RTLD_GLOBAL);
    return allocate_with(dlsym(RTLD_NEXT, "cuMemAlloc_v2"));
}

static int by_handle_per_thread(void)
{
    return allocate_with(dlsym(start(RTLD_LOCAL), "cuMemAllocAsync_ptsz"));
}

static int by_old_lookup(void)
{
    return allocate_with(
        look_up(dlsym(start(RTLD_LOCAL), "cuGetProcAddress"), "cuMemAlloc", 11030, 0));
}

static int by_lookup_per_thread(void)
{
    return allocate_with(look_up(dlsym(start(RTLD_LOCAL), "cuGetProcAddress_v2"), "cuMemAllocAsync",
                                 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
}

/* As the runtime does it, here through both versions. */
static int by_lookup_of_lookup(void)
{
    lookup_function *lookup = dlsym(start(RTLD_LOCAL), "cuGetProcAddress_v2");

    lookup = look_up(lookup, "cuGetProcAddress", 11030, 0);
    lookup = look_up(lookup, "cuGetProcAddress", 12000, 0);
    return allocate_with(look_up(lookup, "cuMemAlloc", 13000, 0));
}

/* Prints what the injector must leave as it finds it. */
static int undisturbed(void)
{
    void *driver = start(RTLD_LOCAL);
    allocate_function *allocate = dlsym(driver, "cuMemAlloc_v2");
    CUdeviceptr block;

    printf("dlerror after a hit: %d\n", dlerror() != NULL);
    printf("in the wrong library: %d\n",
           dlsym(dlopen("libc.so.6", RTLD_NOW), "cuMemAlloc_v2") != NULL);
    printf("dlerror after a miss: %d\n", dlerror() != NULL);

    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    srand(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    errno = EDOM;
    if (allocate(&block, MIB, NULL) != CUDA_SUCCESS)
        printf("errno kept: %d, same descriptor: %d, rand: %d\n", errno == EDOM,
               open("/dev/null", O_RDONLY) == descriptor, rand());
    return 0;
}

/* Without a driver in the process, a probe must not find one. */
static int probe(void)
{
    void *found = dlsym(RTLD_DEFAULT, "cuInit");

    printf("found %d, error %d\n", found != NULL, dlerror() != NULL);
    return 0;
}

SCENARIOS(SCENARIO(by_handle), SCENARIO(by_default_scope), SCENARIO(by_next),
          SCENARIO(by_handle_per_thread), SCENARIO(by_old_lookup), SCENARIO(by_lookup_per_thread),
          SCENARIO(by_lookup_of_lookup), SCENARIO(undisturbed), SCENARIO(probe))
