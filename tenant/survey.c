#include "tenant/survey.h"

#include <string.h>

#include "tenant/context.h"
#include "tenant/driver.h"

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
    /* For those that were too full for a context just now. */
    for (int device = 0; device < survey->count; device++)
        copy_from_same_model(survey, &survey->cards[device]);
}
