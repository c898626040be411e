#include "inject/loader/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/uncancelled.h"
#include "inject/loader/elf_symbols.h"

enum {
    NAP_MICROSECONDS = 20
};

static struct {
    void *_Atomic own, *_Atomic next;
} functions[CALL_COUNT];

/*
 * RTLD_NEXT cannot see a driver that was opened RTLD_LOCAL. The handle is never closed, which
 * keeps cached addresses valid. Absence is not cached: the driver may be loaded later.
 */
void *driver_look_up(void *_Atomic *cache, const char *symbol)
{
    static void *_Atomic driver, *_Atomic nvml;
    void *_Atomic *library = symbol[0] == 'n' ? &nvml : &driver;

    if (!*library)
        *library = dlopen(library == &nvml ? "libnvidia-ml.so.1" : "libcuda.so.1",
                          RTLD_LAZY | RTLD_NOLOAD);
    if (!*library)
        return NULL;

    void *function = symbols_own_function(*library, symbol);
    *cache = function ? function : real_dlsym()(*library, symbol);
    return *cache;
}

void *driver_own(enum call_id call)
{
    return driver_find(&functions[call].own, calls[call].symbol);
}

static void *look_up_next(enum call_id call)
{
    void *own = driver_own(call);
    void *next = real_dlsym()(RTLD_NEXT, calls[call].symbol);

    if (!next)
        dlerror();
    functions[call].next = next ? next : own;
    return next ? next : own;
}

/*
 * All functions are found at cuInit. Later, dlsym() may wait for a constructor that waits for this
 * thread.
 */
RARE static void *find_next(enum call_id call)
{
    void *next = look_up_next(call);

    if (next && calls[call].effect == EFFECT_INIT) {
        for (enum call_id other = 0; other < CALL_COUNT; other++)
            if (!functions[other].next && call_api(other) == API_DRIVER)
                look_up_next(other);
        dlerror();
    }
    return next;
}

void *driver_next(enum call_id call)
{
    void *next = functions[call].next;
    return next ? next : find_next(call);
}

void *driver_unshared(enum call_id call)
{
    void *own = functions[call].own;
    return own == functions[call].next ? own : NULL;
}

CUcontext driver_current_context(void)
{
    DRIVER_FUNCTION(cuCtxGetCurrent);
    CUcontext context;
    return real && real(&context) == CUDA_SUCCESS ? context : NULL;
}

int driver_current_device(void)
{
    DRIVER_FUNCTION(cuCtxGetDevice);
    CUdevice device;
    return real && real(&device) == CUDA_SUCCESS ? device : -1;
}

/* Returns -1 until the driver is initialised. */
static int count_devices(void)
{
    DRIVER_FUNCTION(cuDeviceGetCount);
    int count;
    return real && real(&count) == CUDA_SUCCESS ? count : -1;
}

bool driver_is_initialised(void)
{
    return count_devices() >= 0;
}

int driver_start(void)
{
    DRIVER_FUNCTION(cuInit);
    return real && real(0) == CUDA_SUCCESS ? count_devices() : 0;
}

bool driver_is_capturing(CUstream stream)
{
    DRIVER_FUNCTION(cuStreamIsCapturing);
    CUstreamCaptureStatus status;
    return real && real(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool driver_primary_is_active(int device)
{
    DRIVER_FUNCTION(cuDevicePrimaryCtxGetState);
    unsigned flags;
    int active;
    return real && real(device, &flags, &active) == CUDA_SUCCESS && active;
}

size_t driver_granularity(const CUmemAllocationProp *properties)
{
    DRIVER_FUNCTION(cuMemGetAllocationGranularity);
    size_t size;
    bool known = real && real(&size, properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) == CUDA_SUCCESS;
    return known ? size : 0;
}

void driver_device_name(int device, char *name, int size)
{
    DRIVER_FUNCTION(cuDeviceGetName);
    if (!real || real(name, size, device) != CUDA_SUCCESS)
        name[0] = '\0';
}

bool driver_uuid(int device, unsigned char uuid[16])
{
    DRIVER_FUNCTION(cuDeviceGetUuid_v2);
    return real && real((CUuuid *)uuid, device) == CUDA_SUCCESS;
}

uint64_t driver_total_memory(int device)
{
    DRIVER_FUNCTION(cuDeviceTotalMem_v2);
    size_t total;
    return real && real(&total, device) == CUDA_SUCCESS ? total : 0;
}

bool driver_free_memory(uint64_t *bytes)
{
    DRIVER_FUNCTION(cuMemGetInfo_v2);
    size_t total;
    return real && real(bytes, &total) == CUDA_SUCCESS;
}

CUmemoryPool driver_current_pool(int device)
{
    DRIVER_FUNCTION(cuDeviceGetMemPool);
    CUmemoryPool pool;
    return real && device >= 0 && real(&pool, device) == CUDA_SUCCESS ? pool : NULL;
}

void driver_swap_capture_mode(CUstreamCaptureMode *mode)
{
    DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode);
    if (real)
        real(mode);
}

void driver_wait_for_stream(CUstream stream)
{
    DRIVER_FUNCTION(cuStreamSynchronize);

    if (real)
        real(stream);
}

bool driver_stream_becomes_idle(CUstream stream, uint64_t patience)
{
    DRIVER_FUNCTION(cuStreamQuery);
    uint64_t deadline = now() + patience;
    CUresult status = CUDA_ERROR_NOT_FOUND;

    while (real && (status = real(stream)) == CUDA_ERROR_NOT_READY && now() < deadline)
        uncancelled_sleep(NAP_MICROSECONDS);
    return status == CUDA_SUCCESS;
}

uint64_t driver_pool_reserve(uint64_t pool)
{
    DRIVER_FUNCTION(cuMemPoolGetAttribute);
    cuuint64_t bytes;
    CUmemoryPool handle = (CUmemoryPool)pool; // NOLINT(performance-no-int-to-ptr)

    return real && !real(handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes) ? bytes : 0;
}

void driver_trim_pool(uint64_t pool)
{
    DRIVER_FUNCTION(cuMemPoolTrimTo);
    if (real)
        real((CUmemoryPool)pool, 0); // NOLINT(performance-no-int-to-ptr)
}

uint64_t driver_graph_reserve(int device)
{
    DRIVER_FUNCTION(cuDeviceGetGraphMemAttribute);
    cuuint64_t bytes;

    return real && !real(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes) ? bytes : 0;
}

uint64_t driver_bytes_from(uint64_t address)
{
    DRIVER_FUNCTION(cuMemGetAddressRange_v2);
    CUdeviceptr start;
    size_t size;

    return real && real(&start, &size, address) == CUDA_SUCCESS ? start + size - address : 0;
}

void driver_trim_graphs(int device)
{
    DRIVER_FUNCTION(cuDeviceGraphMemTrim);
    if (real)
        real(device);
}

struct memory_answer nvml_answer(struct nvml_memory *memory)
{
    if (!memory)
        return (struct memory_answer){0};
    return (struct memory_answer){&memory->free, &memory->total, &memory->used, NULL};
}

struct memory_answer nvml_answer_v2(struct nvml_memory_v2 *memory)
{
    if (!memory)
        return (struct memory_answer){0};
    return (struct memory_answer){&memory->free, &memory->total, &memory->used, &memory->reserved};
}

bool nvml_uuid(nvml_device card, unsigned char uuid[16])
{
    static void *_Atomic cache;
    CUresult (*get)(nvml_device, char *, unsigned) = driver_find(&cache, "nvmlDeviceGetUUID");
    char text[96] = "";

    if (!get || get(card, text, sizeof text - 1) != CUDA_SUCCESS)
        return false;

    /* "GPU-" or "MIG-", then hexadecimal digits in groups. */
    const char *digits = text + strcspn(text, "-");
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        if (strspn(digits, "0123456789abcdefABCDEF") < 2)
            return false;
        uuid[i] = (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return true;
}
