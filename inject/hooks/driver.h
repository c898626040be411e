/* Reaches the real driver, which the injector does not link. */
#ifndef CUFAULT_INJECT_HOOKS_DRIVER_H
#define CUFAULT_INJECT_HOOKS_DRIVER_H

/* Declares every variant under its own symbol, so the compiler checks each hook's signature. */
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>

#include "common/calls/calls.h"
#include "common/rare.h"
#include "inject/record/interposition.h"

RARE void *driver_look_up(void *_Atomic *cache, const char *symbol);

/* A function of the driver's or NVML's own, or NULL. `cache` starts as NULL. */
static inline void *driver_find(void *_Atomic *cache, const char *symbol)
{
    void *function = *cache;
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

/* The same if it has been found already, and no other preload hooks it; or NULL. */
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

/* Requests, whose failure changes nothing. */
void driver_swap_capture_mode(CUstreamCaptureMode *mode);
void driver_trim_pool(uint64_t pool);
void driver_trim_graphs(int device);

#endif
