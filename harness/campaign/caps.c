#include "harness/campaign/caps.h"

#include "common/sizes.h"
#include "harness/process/gpu_helper_client.h"

/* The size is rounded down, so that it can be used as a cap. */
static const char *in_mebibytes(uint64_t bytes)
{
    return format("%" PRIu64 " MiB", bytes / MEBIBYTE);
}

static bool check_on_card(const struct cap *cap, const struct surveyed_card *card,
                          enum memory_mode mode, bool is_first, struct error *error)
{
    if (cap->bytes > card->total)
        return FAIL_AT(error, cap->place,
                       "a cap of %s is above the %s of the %s; a cap can only make a card smaller",
                       format_size(cap->bytes), in_mebibytes(card->total), card->name);
    if (mode == MODE_OCCUPY && cap->bytes > card->free)
        return FAIL_AT(error, cap->place,
                       "a cap of %s is above the %s that 'mode: occupy' finds free on the %s; "
                       "lower it, or choose an idle card with CUDA_VISIBLE_DEVICES",
                       format_size(cap->bytes), in_mebibytes(card->free), card->name);
    /*
     * Only the first cap must fit a context. A later one stands for another user who fills the
     * card.
     */
    if (is_first && cap->bytes && cap->bytes < card->context_bytes)
        return FAIL_AT(error, cap->place,
                       "a cap of %s is below the %s that a CUDA context takes on the %s, so no "
                       "program could start",
                       format_size(cap->bytes),
                       in_mebibytes(rounded_up(card->context_bytes, MEBIBYTE)), card->name);
    return true;
}

/* A counted cap need only suit one card, as a machine may have a small one for its display. */
static bool check(const struct cap *cap, const struct survey *survey, enum memory_mode mode,
                  bool is_first, struct error *error)
{
    int suited = 0;

    for (int device = 0; device < survey->count; device++)
        suited += check_on_card(cap, &survey->cards[device], mode, is_first, error);
    return suited == survey->count || (suited && mode == MODE_COUNT);
}

bool caps_check_one(const struct cap *cap, const struct survey *survey, enum memory_mode mode,
                    struct error *error)
{
    return check(cap, survey, mode, true, error);
}

bool caps_check(const struct memory_limits *memory, const struct survey *survey,
                struct error *error)
{
    FOR_EACH (change, memory->changes)
        if (!check(&change->cap, survey, memory->mode, false, error))
            return false;
    return caps_check_one(&memory->cap, survey, memory->mode, error);
}

bool caps_common_total(const struct survey *survey, const char *place, uint64_t *total,
                       struct error *error)
{
    const struct surveyed_card *smallest = survey->cards;
    const struct surveyed_card *largest = survey->cards;

    if (!survey->count)
        return FAIL_AT(error, place,
                       "a percentage needs a card to measure, and none is visible; "
                       "give a size, or try --backend sim");
    for (const struct surveyed_card *card = survey->cards; card < survey->cards + survey->count;
         card++) {
        smallest = card->total < smallest->total ? card : smallest;
        largest = card->total > largest->total ? card : largest;
    }
    *total = smallest->total;

    /* Cards of one model may differ by a few MiB. */
    return largest->total - smallest->total <= smallest->total / 100 ||
           FAIL_AT(error, place,
                   "a percentage needs cards of one size, but the %s has %s and the %s has %s; "
                   "give a size, or choose cards with CUDA_VISIBLE_DEVICES",
                   largest->name, in_mebibytes(largest->total), smallest->name,
                   in_mebibytes(smallest->total));
}

bool caps_measure_total(const struct plan *plan, const char *place, uint64_t *total,
                        struct error *error)
{
    struct plan counting = *plan;
    struct gpu_helper gpu_helper = NO_GPU_HELPER;

    counting.memory.mode = MODE_COUNT; /* The cards are not to be filled yet. */

    bool measured = gpu_helper_start(&gpu_helper, &counting, false, error);
    gpu_helper_dismiss(&gpu_helper);
    return measured && caps_common_total(&gpu_helper.survey, place, total, error);
}
