/* The campaign of `cufault stress`. */
#include "common/clock.h"
#include "common/hash.h"
#include "common/sizes.h"
#include "harness/campaign/confirm.h"
#include "harness/campaign/fork_and_jobs.h"

enum {
    RATES = 4, /* They give about 1, 2, 4 and 8 faults in a run. */
    TRIALS_PER_JOB = 256,
};

/*
 * Rounds up to a power of two, so that a call more or less does not change which faults a seed
 * gives.
 */
static uint64_t calls_roughly(const struct rule *rule, const struct run *baseline)
{
    uint64_t count = 0;
    uint64_t power = 1;

    FOR_EACH (process, baseline->processes)
        FOR_EACH (site, process->sites)
            if (selector_has(&rule->selector, (*site)->call, (*site)->class))
                count += (*site)->eligible_calls;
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

/* Returns the plan's `faults` for each rate in turn. */
static node_list rates_for(const struct runner *runner, bool sets_rate)
{
    const struct plan *plan = runner->campaign->plan;
    uint64_t count = calls_roughly(&plan->rules.items[plan->rules.count - 1], runner->baseline);
    node_list rates = {0};

    for (unsigned i = 0; i < RATES; i++)
        PUSH(rates, sets_rate ? with_rate(plan, 1 / (double)max_u64(count >> i, 2))
                              : node_get(plan->node, "faults"));
    return rates;
}

static struct trial *trial_at(const struct plan *plan, const node_list *rates, uint64_t index)
{
    struct trial *trial = NEW(struct trial);

    *trial = (struct trial){
        .name = format("run-%" PRIu64, index + 1),
        .number = index,
        .rules = rates->items[index % RATES],
        .seed = hash_mix(hash_mix(HASH_START, plan->seed), index) >> 32,
    };
    return trial;
}

static bool run_trials(struct multi_run *multi_run, struct stress_options options,
                       struct error *error)
{
    node_list rates = rates_for(&multi_run->runner, options.sets_rate);
    trial_list *all = &multi_run->report->trials;
    uint64_t first = sub_sat(options.multi_run.shard.index, 1);
    uint64_t stride = max_u64(options.multi_run.shard.count, 1);
    uint64_t most_runs =
        options.runs ? (sub_sat(options.runs, first) + stride - 1) / stride : UINT64_MAX;
    struct progress progress = {.total = options.runs ? most_runs : 0};

    if (!most_runs) {
        PUSH(multi_run->report->provisional, EMPTY_SHARD);
        return true;
    }

    bool done = fork_and_jobs_choose(multi_run, most_runs, error);
    if (!done || multi_run->report->overview.unusable_baseline)
        return done;
    progress.deadline = options.multi_run.duration ? now() + options.multi_run.duration : 0;
    progress_start(&progress);
    while (done && progress.done == all->count && all->count < most_runs) {
        trial_list batch = {0};

        while (batch.count < TRIALS_PER_JOB * multi_run->jobs.devices.count &&
               all->count < most_runs) {
            PUSH(batch,
                 trial_at(multi_run->runner.campaign->plan, &rates, first + stride * all->count));
            PUSH(*all, batch.items[batch.count - 1]);
        }
        done = multi_run_perform(multi_run, &batch, &progress, error);
    }
    progress_end(&progress);
    return done;
}

static void check_rules_fired(const struct plan *plan, bool sets_rate,
                              struct multi_run_report *report)
{
    for (size_t i = 0; i < plan->rules.count; i++) {
        bool fired = false;

        /* An optional rule need not fire, as long as some other fault does. */
        FOR_EACH (trial, report->trials) {
            const struct run_record *record = (*trial)->record;

            fired |= record && i < record->rules.count && record->rules.items[i].fired;
            fired |= record && plan->rules.items[i].is_optional && record->faults_fired;
        }
        if (!fired)
            PUSH(report->provisional,
                 sets_rate && i + 1 == plan->rules.count
                     ? format("no run met a random fault (%s)",
                              join(&plan->rules.items[i].call_names, ", "))
                     : format("%s never fired, in any run", plan_name_rule(plan, i)));
    }
}

static bool stress(struct multi_run *multi_run, struct stress_options options, struct error *error)
{
    if (multi_run_gives_up(multi_run, multi_run->runner.baseline))
        return true;

    struct confirmation confirmation = confirm_begin(multi_run);
    bool done = run_trials(multi_run, options, error);

    if (multi_run->report->overview.unusable_baseline)
        return done;
    done = done && confirm_findings(&confirmation, error);
    confirm_finish(&confirmation, done);
    if (done)
        check_rules_fired(multi_run->runner.campaign->plan, options.sets_rate, multi_run->report);
    return done;
}

bool campaign_stress(const struct campaign *campaign, struct stress_options options,
                     struct document *document, struct error *error)
{
    struct multi_run multi_run;
    bool done = multi_run_open(&multi_run, campaign, options.multi_run, false, error) &&
                stress(&multi_run, options, error);

    return multi_run_close(&multi_run, done, document, error);
}
