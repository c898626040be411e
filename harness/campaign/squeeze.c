/* The campaign of `cufault squeeze`. */
#include <stdlib.h>

#include "common/sizes.h"
#include "harness/campaign/campaigns.h"
#include "harness/campaign/caps.h"
#include "harness/report/run_record.h"
#include "harness/report/squeeze_report.h"

enum {
    MAX_STEPS = 1000,
    DEFAULT_STEPS = 16,
};

struct squeeze {
    struct overview overview;
    step_list steps;
};

static uint64_t largest_context(const struct survey *survey)
{
    uint64_t bytes = 0;

    for (int device = 0; device < survey->count; device++)
        bytes = max_u64(bytes, survey->cards[device].context_bytes);
    return bytes;
}

/* Returns the highest cap that caps_check_one() allows. */
static uint64_t highest_cap(const struct survey *survey, enum memory_mode mode)
{
    uint64_t bytes = mode == MODE_OCCUPY || !survey->count ? UINT64_MAX : 0;

    for (const struct surveyed_card *card = survey->cards; card < survey->cards + survey->count;
         card++)
        bytes = mode == MODE_OCCUPY ? min_u64(bytes, card->free) : max_u64(bytes, card->total);
    return bytes / MEBIBYTE * MEBIBYTE;
}

/* By default the caps go from just above what the baseline took to just above a bare context. */
static void fill_in(struct squeeze_options *caps, const struct runner *runner)
{
    const struct survey *survey = &runner->gpu_helper.survey;
    uint64_t floor = caps->to.bytes ? caps->to.bytes : largest_context(survey);
    uint64_t top = caps->from.bytes ? caps->from.bytes : runner->baseline->charged_peak;

    if (!caps->step)
        for (caps->step = DEVICE_PAGE; caps->step * DEFAULT_STEPS < sub_sat(top, floor);)
            caps->step *= 2;
    if (!caps->from.bytes)
        caps->from.bytes = min_u64(max_u64(rounded_up(top + 1, caps->step), floor),
                                   highest_cap(survey, runner->campaign->plan->memory.mode));
    if (!caps->to.bytes)
        caps->to.bytes = min_u64(rounded_up(floor + 1, caps->step), caps->from.bytes);
}

static bool check_count(const struct squeeze_options *caps, struct error *error)
{
    uint64_t steps = sub_sat(caps->from.bytes, caps->to.bytes) / caps->step + 1;

    return steps <= MAX_STEPS || FAIL(error, EXIT_USAGE,
                                      "from %s to %s in steps of %s is %" PRIu64
                                      " runs, and the most is %d; raise --step",
                                      format_size(caps->from.bytes), format_size(caps->to.bytes),
                                      format_size(caps->step), steps, MAX_STEPS);
}

/* The logs keep the output; a thousand runs' worth of it would not fit in memory. */
static void drop_output(const struct output *output)
{
    struct output *own = (struct output *)output;

    free(own->text);
    *own = (struct output){.log = own->log};
}

static bool take_step(struct runner *runner, uint64_t cap, struct squeeze *squeeze,
                      struct error *error)
{
    struct plan *plan = NEW(struct plan);
    struct report *report = NEW(struct report);

    *plan = *runner->campaign->plan;
    plan->memory.cap.bytes = cap;
    if (!runner_try(runner, plan, &(struct launch_options){0}, format("cap-%" PRIu64, cap), report,
                    error))
        return false;

    const struct verdict *verdict = &report->verdict;
    struct step step = {report, keep_object(new_object())};
    record_write(step.record, report);
    PUSH(squeeze->steps, step);
    overview_add(&squeeze->overview, report);
    drop_output(&report->evidence.run->out);
    drop_output(&report->evidence.run->err);
    fprintf(stderr, "cufault: under %s: %s%s\n", format_cap(cap), outcome_names[verdict->outcome],
            verdict->result == RESULT_PASS ? "" : format(", %s", result_names[verdict->result]));
    return true;
}

/* Every cap is tried: a program that fails under one may choose a leaner way under the next. */
static bool descend(struct runner *runner, struct squeeze_options caps, struct squeeze *squeeze,
                    struct error *error)
{
    const struct plan *plan = runner->campaign->plan;
    const struct survey *survey = &runner->gpu_helper.survey;

    if (!caps_check_one(&caps.from, survey, plan->memory.mode, error) ||
        !caps_check_one(&caps.to, survey, plan->memory.mode, error) ||
        (caps.from.bytes && caps.to.bytes && caps.step && !check_count(&caps, error)) ||
        !runner_baseline(runner, error))
        return false;
    if (!runner_can_go_on(runner)) {
        overview_add(&squeeze->overview, runner_give_up(runner));
        return true;
    }
    fill_in(&caps, runner);
    if (!check_count(&caps, error))
        return false;
    for (uint64_t cap = caps.from.bytes;; cap = max_u64(sub_sat(cap, caps.step), caps.to.bytes)) {
        if (!take_step(runner, cap, squeeze, error))
            return false;
        if (cap <= caps.to.bytes)
            return true;
    }
}

bool campaign_squeeze(const struct campaign *campaign, struct squeeze_options caps,
                      struct document *document, struct error *error)
{
    struct runner runner = {.campaign = campaign, .type = CAMPAIGN_SQUEEZE};
    struct squeeze squeeze = {.overview =
                                  overview_begin("squeeze", campaign->command, campaign->plan)};
    bool done = runner_open(&runner, error) && descend(&runner, caps, &squeeze, error);

    if (!runner_close(&runner, error) || !done)
        return false;
    *document = squeeze_document(squeeze.overview, &squeeze.steps);
    return true;
}
