/* The campaign of `cufault squeeze`, which groups caps with the same effect into ranges. */
#include <stdlib.h>

#include "common/sizes.h"
#include "harness/campaign/campaigns.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/faulted_run.h"
#include "harness/files/output_files.h"
#include "harness/process/capture.h"
#include "harness/verdict/error_message.h"

enum {
    MAX_STEPS = 1000,
    DEFAULT_STEPS = 16,
};

struct squeeze {
    struct overview overview;
    member_list runs, ranges; /* The caps fall in both. */
    const char *signature;    /* That of the last range. */
    uint64_t smallest_pass;
    uint64_t smallest_safe; /* All caps from this one up pass. */
    number_list gave_up;    /* The indexes of the ranges for which gave_up_for_cap() holds. */
    bool has_failed;        /* Some cap did not pass. */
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
static void drop_output(struct run *run, const struct run *baseline)
{
    capture_drop_whole(&run->out);
    output_files_drop_contents(run, baseline);
    free(run->out.text);
    free(run->err.text);
    run->out = run->err = (struct output){0};
}

/* Neighbouring runs with the same signature form one range. */
static const char *signature_of(const struct report *report, const char *message)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    text_list parts = {0};

    PUSH(parts, format("%d %d %s %s", verdict->result, verdict->outcome,
                       run->shortages.count ? site_key(run->shortages.items[0].site) : "",
                       message_without_numbers(message)));
    FOR_EACH (finding, verdict->findings)
        add_once(&parts, format("%d %s", finding->kind,
                                finding->stack ? stack_key(finding->stack, false) : ""));
    return join(&parts, "\n");
}

/* A plan's rules may make a program give up whatever its cap is. */
static bool gave_up_for_cap(const struct report *report)
{
    const struct run *run = report->evidence.run;

    return report->verdict.outcome == OUTCOME_CLEAN_ERROR &&
           report->verdict.result == RESULT_PASS && (run_refusals(run) || !run_faults_fired(run));
}

static void add_run(struct squeeze *squeeze, uint64_t cap, const struct report *report)
{
    json_object *run = keep_object(new_object());

    record_write(run, report);

    const char *message = get_text(run, "error_message", NULL);
    const char *signature = signature_of(report, message);
    if (!squeeze->ranges.count || !same(signature, squeeze->signature)) {
        json_object *range = keep_object(new_object());

        add_number(range, "from", cap);
        share_members(range, run, "outcome verdict");
        add_text(range, "message", message);
        add_number(range, "first_run", squeeze->runs.count);
        if (gave_up_for_cap(report))
            PUSH(squeeze->gave_up, squeeze->ranges.count);
        PUSH(squeeze->ranges, range);
        squeeze->signature = signature;
    }

    json_object *last = squeeze->ranges.items[squeeze->ranges.count - 1];
    add_number(last, "to", cap);
    add_number(last, "runs", get_number(last, "runs") + 1);
    PUSH(squeeze->runs, run);
    overview_add(&squeeze->overview, report);
}

static bool take_step(struct runner *runner, uint64_t cap, struct squeeze *squeeze,
                      struct error *error)
{
    struct plan plan = *runner->campaign->plan;
    struct report report;
    const struct verdict *verdict = &report.verdict;

    plan.memory.cap.bytes = cap;
    if (!faulted_run_try(runner, runner_job(runner, &plan, format("cap-%" PRIu64, cap)), NULL,
                         &report, error))
        return false;
    add_run(squeeze, cap, &report);
    drop_output((struct run *)report.evidence.run, runner->baseline);

    /* A cap passes if the program recovers under it, with no finding. */
    bool passes = verdict->outcome == OUTCOME_RECOVERED && verdict->result == RESULT_PASS;
    squeeze->has_failed |= !passes;
    squeeze->smallest_pass = passes ? cap : squeeze->smallest_pass;
    squeeze->smallest_safe = squeeze->has_failed ? squeeze->smallest_safe : cap;
    fprintf(stderr, "cufault: under %s: %s%s\n", format_cap(cap), outcome_names[verdict->outcome],
            verdict->result == RESULT_PASS ? "" : format(", %s", result_names[verdict->result]));
    return true;
}

/* Runs a range's highest cap again and expects a recovery, which gives a finding and its replay. */
static bool demand_recovery(struct runner *runner, json_object *range, struct squeeze *squeeze,
                            struct error *error)
{
    struct plan plan = *runner->campaign->plan;
    uint64_t cap = get_number(range, "from");
    struct report report;

    plan.memory.cap.bytes = cap;
    plan.expect.outcomes[OUTCOME_CLEAN_ERROR] = false;
    fprintf(stderr, "cufault: confirming the failure under %s, as a smaller cap passes\n",
            format_cap(cap));
    if (!faulted_run_try(runner, runner_job(runner, &plan, format("cap-%" PRIu64 "-again", cap)),
                         NULL, &report, error))
        return false;
    if (report.verdict.outcome == OUTCOME_RECOVERED && !report.verdict.findings.count) {
        PUSH(squeeze->overview.inconclusive,
             format("the program failed under %s although a smaller cap passes, but not again",
                    format_cap(cap)));
        squeeze->overview.result = result_worse(squeeze->overview.result, RESULT_INCONCLUSIVE);
        return true;
    }

    json_object *run = keep_object(new_object());
    record_write(run, &report);
    share_members(range, run, "outcome verdict");
    squeeze->runs.items[get_number(range, "first_run")] = run;
    overview_add(&squeeze->overview, &report);
    drop_output((struct run *)report.evidence.run, runner->baseline);
    return true;
}

/*
 * A program that can do its work under one cap has no reason to give up under a larger one. A plan
 * that names its outcomes has decided otherwise.
 */
static bool check_failures_above_a_pass(struct runner *runner, struct squeeze *squeeze,
                                        struct error *error)
{
    if (!squeeze->smallest_pass ||
        node_get(node_get(runner->campaign->plan->node, "expect"), "outcome"))
        return true;
    FOR_EACH (index, squeeze->gave_up) {
        json_object *range = squeeze->ranges.items[*index];

        if (get_number(range, "to") > squeeze->smallest_pass &&
            !demand_recovery(runner, range, squeeze, error))
            return false;
    }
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

    const struct report *rejection = runner_reject(runner, runner->baseline);
    if (rejection) {
        overview_add(&squeeze->overview, rejection);
        return true;
    }
    fill_in(&caps, runner);
    if (!check_count(&caps, error))
        return false;
    for (uint64_t cap = caps.from.bytes;; cap = max_u64(sub_sat(cap, caps.step), caps.to.bytes)) {
        if (!take_step(runner, cap, squeeze, error))
            return false;
        if (cap <= caps.to.bytes)
            return check_failures_above_a_pass(runner, squeeze, error);
    }
}

static struct document document_of(struct squeeze *squeeze)
{
    struct overview *overview = &squeeze->overview;
    uint64_t pass = squeeze->smallest_pass;

    if (squeeze->runs.count)
        overview->summary = pass ? format("the smallest passing cap is %s", format_cap(pass))
                                 : "the program recovered under none of these caps";
    if (squeeze->runs.count && !pass && overview->result != RESULT_FAIL) {
        PUSH(overview->inconclusive,
             "no cap passed, so the smallest that does is not known; go higher with --from");
        overview->result = RESULT_INCONCLUSIVE;
    }
    FOR_EACH (range, squeeze->ranges) {
        bool fails = !same(get_text(*range, "outcome", ""), outcome_names[OUTCOME_RECOVERED]) ||
                     report_result(*range) == RESULT_FAIL;

        add_flag(*range, "above_a_pass", fails && pass && get_number(*range, "to") > pass);
    }

    json_object *root = overview_write(overview);
    json_object *own = add_object(root, "squeeze");
    add_size(own, "smallest_passing_cap", pass);
    add_size(own, "smallest_safe_cap", squeeze->smallest_safe);
    add_items(own, "ranges", &squeeze->ranges);
    add_items(root, "runs", &squeeze->runs);
    return report_finish(root);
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
    *document = document_of(&squeeze);
    return true;
}
