#include "harness/campaign/squeeze.h"

#include <stdlib.h>

#include "common/sizes.h"
#include "harness/campaign/caps.h"
#include "harness/verdict/message.h"

enum {
    MAX_STEPS = 1000,
    DEFAULT_STEPS = 16,
};

static uint64_t largest_context(const struct survey *survey)
{
    uint64_t bytes = 0;

    for (int device = 0; device < survey->count; device++)
        bytes = most(bytes, survey->cards[device].context_bytes);
    return bytes;
}

/* The most that caps_check_one() allows. */
static uint64_t highest_cap(const struct survey *survey, enum memory_mode mode)
{
    uint64_t bytes = mode == MODE_OCCUPY || !survey->count ? UINT64_MAX : 0;

    for (const struct surveyed_card *card = survey->cards; card < survey->cards + survey->count;
         card++)
        bytes = mode == MODE_OCCUPY ? least(bytes, card->free) : most(bytes, card->total);
    return bytes / MEBIBYTE * MEBIBYTE;
}

/* From just above what the baseline took, down to just above a bare context. */
static void fill_in(struct descent *descent, const struct runner *runner)
{
    const struct survey *survey = &runner->tenant.survey;
    uint64_t floor = descent->to.bytes ? descent->to.bytes : largest_context(survey);
    uint64_t top = descent->from.bytes ? descent->from.bytes : runner->baseline->charged_peak;

    if (!descent->step)
        for (descent->step = DEVICE_PAGE; descent->step * DEFAULT_STEPS < beyond(top, floor);)
            descent->step *= 2;
    if (!descent->from.bytes)
        descent->from.bytes = least(most(rounded_up(top + 1, descent->step), floor),
                                    highest_cap(survey, runner->campaign->plan->memory.mode));
    if (!descent->to.bytes)
        descent->to.bytes = least(rounded_up(floor + 1, descent->step), descent->from.bytes);
}

static bool check_count(const struct descent *descent, struct error *error)
{
    uint64_t steps = beyond(descent->from.bytes, descent->to.bytes) / descent->step + 1;

    return steps <= MAX_STEPS ||
           FAIL(error, EXIT_USAGE,
                "from %s to %s in steps of %s is %" PRIu64
                " runs, and the most is %d; raise --step",
                format_size(descent->from.bytes), format_size(descent->to.bytes),
                format_size(descent->step), steps, MAX_STEPS);
}

/* The logs keep the output; a thousand runs' worth of it would not fit in memory. */
static void drop_output(const struct output *output)
{
    struct output *own = (struct output *)output;
    const char *tail = output_tail(own);

    free(own->text);
    *own = (struct output){.text = (char *)tail, .size = strlen(tail), .log = own->log};
}

static bool take_step(struct runner *runner, uint64_t cap, struct squeeze *squeeze,
                      struct error *error)
{
    struct plan *plan = NEW(struct plan);
    struct report *report = NEW(struct report);

    *plan = *runner->campaign->plan;
    plan->memory.cap.bytes = cap;
    if (!runner_try(runner, plan, &(struct manner){0}, format("cap-%" PRIu64, cap), report, error))
        return false;

    const struct run *run = report->evidence.run;
    const struct verdict *verdict = &report->verdict;
    bool recovered = verdict->outcome == OUTCOME_RECOVERED;
    PUSH(squeeze->reports, report);
    PUSH(squeeze->steps,
         (struct step){cap, verdict, recovered ? NULL : error_message(&report->evidence),
                       run->shortages.count ? run->shortages.items[0].site : NULL});
    drop_output(&run->out);
    drop_output(&run->err);
    fprintf(stderr, "cufault: under %s: %s%s\n", format_cap(cap), outcome_names[verdict->outcome],
            verdict->result == RESULT_PASS ? "" : format(", %s", result_names[verdict->result]));
    return true;
}

/* Every cap is tried: a program that fails under one may choose a leaner way under the next. */
static bool descend(struct runner *runner, struct descent descent, struct squeeze *squeeze,
                    struct error *error)
{
    const struct plan *plan = runner->campaign->plan;
    const struct survey *survey = &runner->tenant.survey;

    if (!caps_check_one(&descent.from, survey, plan->memory.mode, error) ||
        !caps_check_one(&descent.to, survey, plan->memory.mode, error) ||
        (descent.from.bytes && descent.to.bytes && descent.step && !check_count(&descent, error)) ||
        !runner_baseline(runner, error))
        return false;
    if (!runner_can_go_on(runner)) {
        PUSH(squeeze->reports, runner_give_up(runner));
        return true;
    }
    fill_in(&descent, runner);
    if (!check_count(&descent, error))
        return false;
    for (uint64_t cap = descent.from.bytes;;
         cap = most(beyond(cap, descent.step), descent.to.bytes)) {
        if (!take_step(runner, cap, squeeze, error))
            return false;
        if (cap <= descent.to.bytes)
            break;
    }
    squeeze->ranges = ranges_of(&squeeze->steps);
    return true;
}

bool campaign_squeeze(const struct campaign *campaign, struct descent descent,
                      struct squeeze *squeeze, struct error *error)
{
    struct runner runner = {.campaign = campaign, .type = CAMPAIGN_SQUEEZE};

    *squeeze = (struct squeeze){0};

    bool done = runner_open(&runner, error) && descend(&runner, descent, squeeze, error);
    return runner_close(&runner, error) && done;
}
