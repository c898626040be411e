/*
 * The little of NVML that the injector needs. Its header is not part of every toolkit, and its
 * statuses pass through the hooks as the driver's do: 0 is success in both.
 */
#ifndef CUFAULT_INJECT_HOOKS_NVML_H
#define CUFAULT_INJECT_HOOKS_NVML_H

#include "inject/hooks/driver.h"

typedef struct nvml_device *nvml_device;

struct nvml_memory {
    uint64_t total, free, used;
};

struct nvml_memory_v2 {
    unsigned version;
    uint64_t total, reserved, free, used;
};

CUresult nvmlDeviceGetMemoryInfo(nvml_device card, struct nvml_memory *memory);
CUresult nvmlDeviceGetMemoryInfo_v2(nvml_device card, struct nvml_memory_v2 *memory);

/* Where a query, of NVML or of the driver, puts its results. Any may be NULL. */
struct memory_answer {
    uint64_t *free, *total, *used, *reserved;
};

struct memory_answer nvml_answer(struct nvml_memory *memory);
struct memory_answer nvml_answer_v2(struct nvml_memory_v2 *memory);

/* The same bytes as the driver gives for the device. */
bool nvml_uuid(nvml_device card, unsigned char uuid[16]);

#endif
