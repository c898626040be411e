/* The campaign of `cufault sweep` and `cufault races`: it runs the rounds of trials, the most
 * telling first. */
#include "common/clock.h"
#include "harness/campaign/cold_sites.h"
#include "harness/campaign/confirm.h"
#include "harness/campaign/contrasts.h"
#include "harness/campaign/fork_and_jobs.h"
#include "harness/campaign/handler_faults.h"
#include "harness/campaign/hold_trials.h"
#include "harness/campaign/neighbours.h"
#include "harness/campaign/pile_trial.h"
#include "harness/campaign/recheck.h"
#include "harness/campaign/rounds.h"
#include "harness/campaign/sweep_scope.h"
#include "harness/verdict/silent_rules.h"

struct sweep {
    struct multi_run multi_run;
    struct sweep_options options;
    struct table revealed; /* The sites in handlers that have a trial. */
    size_t recalled;       /* The trials before this one were looked for in the checkpoint. */
};

/* A default sweep has something to test in a program that allocates nothing, beyond its start. */
static bool has_other_work(const swept_site_list *sites)
{
    FOR_EACH (site, *sites)
        if ((*site)->target.is_other_call && (*site)->effort.site->class != CLASS_INIT)
            return true;
    return false;
}

static void check_rules_matched(const struct plan *plan, const struct run *baseline,
                                const swept_site_list *sites, struct overview *overview)
{
    FOR_EACH (rule, plan->rules) {
        const struct rule_counts *counts = &baseline->rules.items[rule - plan->rules.items];

        if (!counts->matched && !scope_is_for_other_calls(plan, rule) && !has_other_work(sites))
            PUSH(overview->inconclusive,
                 format("the baseline made no call to sweep (%s)%s: %s",
                        join(&rule->call_names, ", "),
                        rule->node->place ? format(" for the rule at %s", rule->node->place) : "",
                        why_rule_is_silent(rule, counts, baseline)));
    }
}

static void recall_new_trials(struct sweep *sweep)
{
    struct multi_run_report *report = sweep->multi_run.report;

    for (; sweep->recalled < report->trials.count; sweep->recalled++)
        checkpoint_recall(&sweep->multi_run.checkpoint, report->trials.items[sweep->recalled],
                          report);
}

/*
 * Takes the trials up to this round that have not had their turn. Within a round those with a
 * handler come first, as they tell most.
 */
static trial_list take_trials(const trial_list *all, enum round last)
{
    trial_list trials = {0};

    for (enum round round = 0; round <= last; round++) {
        for (int has_handler = 1; has_handler >= 0; has_handler--) {
            FOR_EACH (trial, *all) {
                if (!(*trial)->has_had_turn && (*trial)->round == round &&
                    (*trial)->target->has_handler == has_handler) {
                    (*trial)->has_had_turn = true;
                    PUSH(trials, *trial);
                }
            }
        }
    }
    return trials;
}

static uint64_t count_to_do(const trial_list *trials)
{
    uint64_t count = 0;

    FOR_EACH (trial, *trials)
        count += !(*trial)->record;
    return count;
}

/* Words the trials that have not run, as in "8 runs for first calls, 4 for other calls". */
static const char *to_do_text(const trial_list *trials)
{
    uint64_t counts[ROUND_COUNT] = {0};
    text_list parts = {0};

    FOR_EACH (trial, *trials)
        counts[(*trial)->round] += !(*trial)->record;
    for (enum round round = 0; round < ROUND_COUNT; round++)
        if (counts[round])
            PUSH(parts, format("%s for %s",
                               parts.count ? format("%" PRIu64, counts[round])
                                           : format_count(counts[round], "run"),
                               round_words[round]));
    return join(&parts, ", ");
}

/* A handler's sites are best revealed by a single fault, so those trials are looked at first. */
static void follow_up(struct sweep *sweep, const trial_list *trials)
{
    const struct plan *plan = sweep->multi_run.runner.campaign->plan;
    struct multi_run_report *report = sweep->multi_run.report;

    for (int persists = 0; persists <= 1; persists++) {
        FOR_EACH (trial, *trials) {
            if (!(*trial)->record || ((*trial)->way == WAY_PERSISTENT) != persists)
                continue;
            rounds_follow_up(*trial, report);
            handler_faults_plan(plan, *trial, &sweep->revealed, report);
        }
    }
    recall_new_trials(sweep);
}

/*
 * The rounds go in stages, whose trials share the jobs. The first stage ends before the first round
 * that depends on its results. Each further one has all that is known to be left.
 */
static bool run_stages(struct sweep *sweep, struct error *error)
{
    struct multi_run *multi_run = &sweep->multi_run;
    const trial_list *all = &multi_run->report->trials;
    uint64_t duration = multi_run->options.duration;
    uint64_t deadline = duration ? multi_run->started_at + duration : 0;
    bool done = true;

    for (bool is_first = true; done; is_first = false) {
        trial_list stage = take_trials(all, is_first ? ROUND_OTHER_CALLS : ROUND_COUNT - 1);
        bool has_time = is_first || !deadline || now() < deadline;

        if (!stage.count && !is_first)
            break;
        if (count_to_do(&stage) && has_time) {
            fprintf(stderr, "cufault: %s\n", to_do_text(&stage));
            done = multi_run_complete(multi_run, &stage, deadline, error);
        }
        done = done && contrasts_check(multi_run, error) && recheck_doubts(multi_run, error);
        follow_up(sweep, &stage);
    }
    return done;
}

/* Returns true if the trials' present records call for further trials. */
static bool follow_up_again(struct sweep *sweep)
{
    const trial_list *all = &sweep->multi_run.report->trials;
    trial_list known = {0};

    FOR_EACH (trial, *all)
        PUSH(known, *trial);
    follow_up(sweep, &known);
    return all->count > known.count;
}

/*
 * Confirming may have trials done again, such as those that were stopped too early. Their new
 * records may show more of the program, so the stages then go on.
 */
static bool run_and_confirm(struct sweep *sweep, struct error *error)
{
    struct multi_run_report *report = sweep->multi_run.report;
    struct confirmation confirmation = confirm_begin(&sweep->multi_run);
    bool done;

    do {
        done = run_stages(sweep, error);
        trials_sort(&report->trials);
        done = done && confirm_findings(&confirmation, error);
    } while (done && (follow_up_again(sweep) || confirmation.has_redone));
    if (done && count_to_do(&report->trials))
        PUSH(report->overview.inconclusive,
             format("the time of --for is over, and these are left: %s; --resume goes on from here",
                    to_do_text(&report->trials)));
    confirm_finish(&confirmation, done);
    return done;
}

static bool run_trials(struct sweep *sweep, struct error *error)
{
    struct multi_run *multi_run = &sweep->multi_run;
    struct multi_run_report *report = multi_run->report;

    if (!checkpoint_begin(&multi_run->checkpoint, multi_run->runner.baseline, sweep->options.resume,
                          error))
        return false;
    recall_new_trials(sweep);
    if (!fork_and_jobs_choose(multi_run, count_to_do(&report->trials), error))
        return false;
    if (report->overview.unusable_baseline)
        return true;
    fprintf(stderr, "cufault: sweeping %s in at least %s\n",
            format_count(report->targets.count, "site"),
            format_count(count_to_do(&report->trials), "run"));
    return run_and_confirm(sweep, error);
}

static bool plan_rounds(struct sweep *sweep, const swept_site_list *sites, struct error *error)
{
    struct runner *runner = &sweep->multi_run.runner;
    const struct plan *plan = runner->campaign->plan;
    struct multi_run_report *report = sweep->multi_run.report;

    if (!rounds_plan(plan, sites, sweep->options.all, report, error) ||
        !neighbours_plan(runner, sites, report, error))
        return false;
    pile_trial_plan(plan, runner->baseline, sites, report);
    return true;
}

static bool plan_and_run(struct sweep *sweep, struct error *error)
{
    struct multi_run *multi_run = &sweep->multi_run;
    struct runner *runner = &multi_run->runner;
    const struct plan *plan = runner->campaign->plan;
    struct multi_run_report *report = multi_run->report;

    if (multi_run_gives_up(multi_run, runner->baseline))
        return true;

    swept_site_list sites = swept_sites_find(plan, runner->baseline, sweep->options.all);
    if (!cold_sites_remove(multi_run, &sites, error))
        return false;
    multi_run->baseline_sites = handler_faults_index(runner->baseline);
    check_rules_matched(plan, runner->baseline, &sites, &report->overview);
    if (plan->seeks_races)
        hold_trials_plan(plan, runner->baseline, &sites, sweep->options.all, report);
    else if (!plan_rounds(sweep, &sites, error))
        return false;
    if (report->targets.count && !report->trials.count)
        PUSH(report->provisional, EMPTY_SHARD);
    return !report->trials.count || run_trials(sweep, error);
}

bool campaign_sweep(const struct campaign *campaign, struct sweep_options options,
                    struct document *document, struct error *error)
{
    struct sweep sweep = {.options = options};
    bool done = multi_run_open(&sweep.multi_run, campaign, options.multi_run, true, error) &&
                plan_and_run(&sweep, error);

    return multi_run_close(&sweep.multi_run, done, document, error);
}
