#include "tenant/survey.h"

#include <stdlib.h>
#include <string.h>

#include "common/sizes.h"
#include "tenant/driver.h"

enum {
    MAX_SAMPLES = 12
};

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

static int compare_sizes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* What one more context takes, and what it gives back. */
static bool sample_context(int device, uint64_t samples[2])
{
    uint64_t before = driver_free_bytes();
    CUcontext context;

    if (driver.cuCtxCreate_v2(&context, 0, device) != CUDA_SUCCESS)
        return false;

    uint64_t during = driver_free_bytes();
    driver.cuCtxDestroy(context);
    samples[0] = beyond(before, during);
    samples[1] = beyond(driver_free_bytes(), during);
    return true;
}

/*
 * On an idle card a process's first context is all that is in use, and a second takes nearly as
 * much. Beside other users only the difference that a context makes is known, and they disturb it.
 */
static uint64_t measure_context(int device, uint64_t in_use)
{
    uint64_t samples[MAX_SAMPLES];
    size_t count = 0;

    while (count < MAX_SAMPLES && sample_context(device, samples + count)) {
        uint64_t latest = samples[count];

        if (latest <= in_use && in_use - latest <= latest / 50)
            return in_use;
        count += 2;
        qsort(samples, count, sizeof *samples, compare_sizes);
        for (size_t i = 2; i < count; i++)
            if (samples[i] && samples[i] == samples[i - 2])
                return samples[i];
    }
    return count ? samples[count / 2] : 0;
}

static uint64_t known_for_model(const struct survey *survey, const struct surveyed_card *card)
{
    for (const struct surveyed_card *other = survey->cards; other < survey->cards + survey->count;
         other++)
        if (other->context_bytes && strcmp(other->name, card->name) == 0)
            return other->context_bytes;
    return 0;
}

void survey_measure(struct survey *survey, bool every_card)
{
    for (int device = 0; device < survey->count; device++) {
        struct surveyed_card *card = &survey->cards[device];

        card->context_bytes = known_for_model(survey, card);
        if ((card->context_bytes && !every_card) || !driver_enter(device))
            continue;
        if (!card->context_bytes)
            card->context_bytes = measure_context(device, beyond(card->total, driver_free_bytes()));
        card->free = driver_free_bytes();
    }
}
