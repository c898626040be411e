#include "harness/campaign/stress.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/sizes.h"
#include "harness/campaign/causes.h"
#include "harness/campaign/shortcuts.h"

enum {
    RATES = 4, /* for about 1, 2, 4 and 8 faults in a run */
    TRIALS_PER_JOB = 256,
};

/* The plan's `faults` for each rate in turn. */
struct rates {
    const struct node *rules[RATES];
};

/* A power of two, so that a call more or less does not change which faults a seed gives. */
static uint64_t calls_roughly(const struct rule *rule, const struct run *baseline)
{
    uint64_t count = 0;
    uint64_t power = 1;

    FOR_EACH (process, baseline->processes)
        FOR_EACH (site, process->sites)
            if (selector_has(&rule->selector, (*site)->call, (*site)->class))
                count += (*site)->chances;
    while (power < count)
        power *= 2;
    return power;
}

static const struct node *with_rate(const struct plan *plan, double probability)
{
    struct node *rules = node_new(NODE_LIST);

    FOR_EACH (rule, plan->rules)
        node_append(rules, rule + 1 < plan->rules.items + plan->rules.count
                               ? rule->node
                               : node_with(rule->node, "probability",
                                           node_scalar(format("%.12f", probability))));
    return rules;
}

static struct rates rates_for(const struct runner *runner, bool sets_rate)
{
    const struct plan *plan = runner->campaign->plan;
    uint64_t count = calls_roughly(&plan->rules.items[plan->rules.count - 1], runner->baseline);
    struct rates rates;

    for (unsigned i = 0; i < RATES; i++)
        rates.rules[i] = sets_rate ? with_rate(plan, 1 / (double)most(count >> i, 2))
                                   : node_get(plan->node, "faults");
    return rates;
}

static struct trial *trial_at(const struct plan *plan, const struct rates *rates, uint64_t index)
{
    struct trial *trial = NEW(struct trial);

    *trial = (struct trial){
        .name = format("run-%" PRIu64, index + 1),
        .number = index,
        .rules = rates->rules[index % RATES],
        .seed = hash_mix(hash_mix(HASH_START, plan->seed), index) >> 32,
    };
    return trial;
}

static bool run_trials(struct series *series, struct stress_options options, struct error *error)
{
    struct rates rates = rates_for(&series->runner, options.sets_rate);
    trial_list *all = &series->report->trials;
    uint64_t first = beyond(options.series.shard.index, 1);
    uint64_t stride = most(options.series.shard.count, 1);
    uint64_t most_runs =
        options.runs ? (beyond(options.runs, first) + stride - 1) / stride : UINT64_MAX;
    struct progress progress = {.total = options.runs ? most_runs : 0};

    if (!most_runs) {
        PUSH(series->report->lone_doubts, EMPTY_SHARD);
        return true;
    }

    bool done = shortcuts_choose(series, error);
    if (!done || series->report->bad_baseline)
        return done;
    progress.deadline = options.duration ? now() + options.duration : 0;
    progress_start(&progress);
    while (done && progress.done == all->count && all->count < most_runs) {
        trial_list batch = {0};

        while (batch.count < TRIALS_PER_JOB * series->jobs.devices.count &&
               all->count < most_runs) {
            PUSH(batch,
                 trial_at(series->runner.campaign->plan, &rates, first + stride * all->count));
            PUSH(*all, batch.items[batch.count - 1]);
        }
        done = series_run(series, &batch, &progress, error);
    }
    progress_end(&progress);
    return done;
}

static void check_rules_fired(const struct plan *plan, bool sets_rate, struct series_report *report)
{
    struct series_counts counts = series_count(report);

    for (size_t i = 0; i < plan->rules.count; i++) {
        uint64_t fired = plan->rules.items[i].is_optional ? counts.runs - counts.unfaulted : 0;

        FOR_EACH (trial, report->trials)
            if ((*trial)->summary && i < (*trial)->summary->rules.count)
                fired += (*trial)->summary->rules.items[i].fired;
        if (!fired)
            PUSH(report->lone_doubts,
                 sets_rate && i + 1 == plan->rules.count
                     ? format("no run met a random fault (%s)",
                              join(&plan->rules.items[i].call_names, ", "))
                     : format("%s never fired, in any run", plan_name_rule(plan, i)));
    }
}

static bool stress(struct series *series, struct stress_options options, struct error *error)
{
    if (!series_baseline(series, error))
        return false;
    if (series->report->bad_baseline)
        return true;

    bool done = causes_find(series, run_trials(series, options, error), error);
    if (done && !series->report->bad_baseline)
        check_rules_fired(series->runner.campaign->plan, options.sets_rate, series->report);
    return done;
}

bool campaign_stress(const struct campaign *campaign, struct stress_options options,
                     struct series_report *report, struct error *error)
{
    struct series series;

    *report = (struct series_report){0};

    bool done = series_open(&series, campaign, options.series, report, error) &&
                stress(&series, options, error);
    return series_close(&series, done, error);
}
