#include "tenant/survey.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "common/sizes.h"
#include "tenant/driver.h"

enum {
    MAX_USERS = 1024,
    PROBES = 3,
    /* A thread takes a default stack, and about as much again for the rest. */
    BYTES_PER_THREAD = 2048,
};

/* This is NVML's nvmlProcessInfo_v2_t, whose header is not part of every toolkit. */
struct user {
    unsigned pid;
    uint64_t bytes;
    unsigned gpu_instance, compute_instance;
};

struct users {
    unsigned count;
    struct user list[MAX_USERS];
};

struct nvml {
    void *card;
    int (*list_users)(void *card, unsigned *count, struct user *users);
};

static bool open_nvml(int device, struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    int (*start)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
    int (*find)(const char *, void **) =
        library ? dlsym(library, "nvmlDeviceGetHandleByUUID") : NULL;
    char name[48] = "GPU";
    char *end = name + 3;
    CUuuid uuid = {0};

    driver.cuDeviceGetUuid(&uuid, device);
    for (int i = 0; i < 16; i++)
        end += sprintf(end, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                       (unsigned char)uuid.bytes[i]);
    nvml->list_users = library ? dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3") : NULL;
    return start && find && nvml->list_users && start() == 0 && find(name, &nvml->card) == 0;
}

static bool list_users(const struct nvml *nvml, struct users *users)
{
    users->count = MAX_USERS;
    return nvml->list_users(nvml->card, &users->count, users->list) == 0;
}

/*
 * Returns what NVML says that this process holds, or 0. In a container NVML has other numbers for
 * processes, so this allocates `size` bytes and looks for the one that grows by as much.
 */
static uint64_t own_use(const struct nvml *nvml, uint64_t size)
{
    static struct users before, after;
    CUdeviceptr block;
    uint64_t bytes = 0;
    int matches = 0;

    if (!list_users(nvml, &before) || driver.cuMemAlloc(&block, size) != CUDA_SUCCESS)
        return 0;

    bool listed = list_users(nvml, &after);
    driver.cuMemFree(block);
    for (const struct user *a = before.list; listed && a < before.list + before.count; a++) {
        for (const struct user *b = after.list; b < after.list + after.count; b++) {
            if (a->pid == b->pid && b->bytes == a->bytes + size) {
                bytes = a->bytes;
                matches++;
            }
        }
    }
    return matches == 1 ? bytes : 0;
}

static uint64_t estimate(int device)
{
    int processors = 0;
    int threads = 0;

    driver.cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    driver.cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                                device);
    return (uint64_t)processors * (uint64_t)threads * BYTES_PER_THREAD;
}

/*
 * Finds out what a context takes. The device's only context must be current.
 *
 * The change in free memory is no measure: on a shared card, others allocate while a context
 * starts. NVML knows the figure. Without NVML, all that is in use counts as this context's if it is
 * too little for two contexts. Otherwise the estimate has to do.
 */
static void context_measure(int device, struct surveyed_card *card)
{
    uint64_t in_use = beyond(card->total, driver_free_bytes());
    uint64_t likely = estimate(device);
    struct nvml nvml;
    bool has_nvml = open_nvml(device, &nvml);

    for (uint64_t probe = 0; has_nvml && probe < PROBES && !card->context_bytes; probe++)
        card->context_bytes = own_use(&nvml, (7 + 4 * probe) * DEVICE_PAGE);
    if (card->context_bytes)
        return;
    card->is_estimate = in_use > likely + likely / 2;
    card->context_bytes = card->is_estimate ? likely : in_use;
}

void survey_list(struct survey *survey)
{
    int count = 0;

    driver.cuDeviceGetCount(&count);
    for (int device = 0; device < count && device < MAX_CARDS - 1; device++) {
        struct surveyed_card *card = &survey->cards[survey->count++];
        CUuuid uuid = {0};

        driver.cuDeviceGetUuid(&uuid, device);
        card->id = card_id((const unsigned char *)uuid.bytes);
        driver.cuDeviceTotalMem(&card->total, device);
        driver.cuDeviceGetName(card->name, sizeof card->name, device);
    }
}

static void copy_from_same_model(const struct survey *survey, struct surveyed_card *card)
{
    for (const struct surveyed_card *other = survey->cards; other < survey->cards + survey->count;
         other++) {
        if (!card->context_bytes && strcmp(other->name, card->name) == 0) {
            card->context_bytes = other->context_bytes;
            card->is_estimate = other->is_estimate;
        }
    }
}

void survey_measure(struct survey *survey, bool every_card)
{
    for (int device = 0; device < survey->count; device++) {
        struct surveyed_card *card = &survey->cards[device];

        copy_from_same_model(survey, card);
        if ((card->context_bytes && !every_card) || !driver_enter(device))
            continue;
        if (!card->context_bytes)
            context_measure(device, card);
        card->free = driver_free_bytes();
    }
    /* A card that was too full for a context may have a later one of the same model. */
    for (int device = 0; device < survey->count; device++)
        copy_from_same_model(survey, &survey->cards[device]);
}
