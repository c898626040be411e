/* Reaches the real driver and NVML, which the injector does not link. */
#ifndef CUFAULT_INJECT_LOADER_DRIVER_H
#define CUFAULT_INJECT_LOADER_DRIVER_H

#include "common/calls/calls.h"
#include "common/rare.h"
#include "inject/base/interposition.h"
#include "inject/loader/newer_types.h"
#include "inject/state/process_state.h"

RARE void *driver_look_up(void *_Atomic *cache, const char *symbol);

/* A function of the driver's or NVML's own, or NULL. `cache` starts as NULL. */
static inline void *driver_find(void *_Atomic *cache, const char *symbol)
{
    void *function = *cache;

    ASSERT_UNLOCKED();
    return function ? function : driver_look_up(cache, symbol);
}

/* Declares `real` as the driver's own `function`, or NULL. */
#define DRIVER_FUNCTION(function) \
    static void *_Atomic cache;   \
    __typeof__(function) *real = driver_find(&cache, #function)

/* What the program would have called without cufault: the driver, or another preload before it. */
void *driver_next(enum call_id call);

/* The driver's own function. Both return NULL while no driver is loaded. */
void *driver_own(enum call_id call);

/* The driver's own function, if it is known already and no other preload hooks it; or NULL. */
void *driver_unshared(enum call_id call);

/* Questions that the injector asks the driver. Each gives the "no" answer if the call fails. */
CUcontext driver_current_context(void);
int driver_current_device(void); /* or -1 */
bool driver_is_initialised(void);
bool driver_is_capturing(CUstream stream);
bool driver_primary_is_active(int device);
size_t driver_granularity(const CUmemAllocationProp *properties);
void driver_device_name(int device, char *name, int size);
bool driver_uuid(int device, unsigned char uuid[16]);
uint64_t driver_total_memory(int device);
bool driver_free_memory(uint64_t *bytes); /* on the current context's device */
CUmemoryPool driver_current_pool(int device);
uint64_t driver_pool_reserve(uint64_t pool);
uint64_t driver_graph_reserve(int device);
uint64_t driver_bytes_from(uint64_t address); /* to the end of the block that has this address */

/* Initialises the driver. Returns the number of its devices, or 0 if that fails. */
int driver_start(void);

/* Waits for the work of the stream, for at most so many nanoseconds. */
bool driver_stream_becomes_idle(CUstream stream, uint64_t patience);

/* Requests, whose failure changes nothing. */
void driver_swap_capture_mode(CUstreamCaptureMode *mode);
void driver_wait_for_stream(CUstream stream);
void driver_trim_pool(uint64_t pool);
void driver_trim_graphs(int device);

/*
 * This is the little of NVML that the injector needs. Its header is not part of every toolkit, and
 * its statuses pass through the hooks as the driver's do: 0 is success in both.
 */
typedef struct nvml_device *nvml_device;

struct nvml_memory {
    uint64_t total, free, used;
};

struct nvml_memory_v2 {
    unsigned version;
    uint64_t total, reserved, free, used;
};

struct nvml_process {
    unsigned pid;
    uint64_t used;
};

struct nvml_process_v2 {
    struct nvml_process process;
    unsigned gpu_instance, compute_instance; /* Both are UINT_MAX without MIG. */
};

/* Where NVML lists a card's processes. `count` is NULL for any other call. */
struct process_answer {
    unsigned *count;
    void *entries;
    unsigned capacity, entry_size;
};

/* Where a query, of NVML or of the driver, puts its results. Any may be NULL. */
struct memory_answer {
    uint64_t *free, *total, *used, *reserved;
};

struct memory_answer nvml_answer(struct nvml_memory *memory);
struct memory_answer nvml_answer_v2(struct nvml_memory_v2 *memory);

/* Gives the same bytes as the driver does for that device. */
bool nvml_uuid(nvml_device card, unsigned char uuid[16]);

#endif
