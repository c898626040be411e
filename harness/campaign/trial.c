#include "harness/campaign/trial.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/campaign/faulted_run.h"
#include "harness/campaign/handler_faults.h"
#include "harness/campaign/interference.h"
#include "harness/report/replay.h"

/* Failing every other call lets each retry work. Failing calls in a row tests a loop of retries. */
static const struct recurrence {
    const char *name;
    uint64_t step, count;
} recurrences[] = {{"alternate", 2, 64}, {"thrice", 1, 3}};

/*
 * A recovery may keep a block for each of many objects. That looks like a leak until every object
 * has had its fault, so this fails all calls.
 */
static const struct recurrence always = {"always", 1, 128};

static bool try_rules(const struct trial_task *task, const struct trial *trial,
                      const struct node *rules, const char *name, struct report *report,
                      struct error *error)
{
    struct runner *runner = task->runner;
    struct plan *plan = NEW(struct plan);

    *plan = *runner->campaign->plan;
    plan->seed = trial->seed;
    plan->sweeps_other_calls = false;
    if (trial->way == WAY_NONE) {
        plan->memory = (struct memory_limits){0};
        plan->node = node_with(node_with(plan->node, "memory", NULL), "frees", NULL);
    }
    if (!plan_set_rules(plan, rules, error) ||
        (trial->expect && !plan_set_expect(plan, trial->expect, error)) ||
        (trial->memory && !plan_set_memory(plan, trial->memory, error)))
        return false;
    if (!plan->seeks_races)
        plan_allow_clean_errors(plan);
    plan->has_sweeps_expect |= trial->expect != NULL;
    plan->fault_persists =
        trial->target && plan->rules.count > 1 && rule_is_persistent(&plan->rules.items[1]);

    struct job job = runner_job(runner, plan, name);
    if (!task->trial->is_isolated) {
        job.fork_server = task->fork_server;
        job.devices = task->jobs->devices.items[task->slot];
        job.loop_timeout = task->cuts_loops ? 2 * runner->baseline->duration + SECOND : 0;
        job.is_beside_others = task->is_beside_others;
    }
    return faulted_run_try(runner, job, task->peer, report, error);
}

/* Returns the trial's rules, of which the first fails these calls of its site, each once. */
static const struct node *rules_at(const struct trial *trial, const number_list *numbers)
{
    struct node *rule =
        node_with(node_with(trial->rules->items.items[0], "nth", NULL), "times", NULL);
    struct node *occurrences = node_new(NODE_LIST);
    struct node *rules = node_copy(trial->rules);

    FOR_EACH (number, *numbers)
        node_append(occurrences, node_number(*number));
    node_set(rule, "occurrences", occurrences);
    rules->items.items[0] = rule;
    return rules;
}

static bool try_recurrence(const struct trial_task *task, const struct recurrence *recurrence,
                           struct report *report, struct error *error)
{
    const struct trial *trial = task->trial;
    number_list numbers = {0};
    /*
     * The trial's own call must be among those that fail. If it is the site's last, all the others
     * have to come before it.
     */
    uint64_t before = recurrence->step > 1 || recurrence == &always
                          ? min_u64((trial->nth - 1) / recurrence->step, recurrence->count - 1)
                          : 0;
    uint64_t first = trial->nth - before * recurrence->step;

    for (uint64_t i = 0; i < recurrence->count; i++)
        PUSH(numbers, first + i * recurrence->step);
    return try_rules(task, trial, rules_at(trial, &numbers),
                     format("%s-%s", trial->name, recurrence->name), report, error);
}

static size_t count_leaks(const struct verdict *verdict)
{
    size_t count = 0;

    FOR_EACH (finding, verdict->findings)
        count += finding->kind == FINDING_LEAK;
    return count;
}

/* Sets `*stops` if the recovery still works after more faults than in `recurring`, with no leak. */
static bool try_always(const struct trial_task *task, const struct report *recurring, bool *stops,
                       struct error *error)
{
    struct report report;

    if (!try_recurrence(task, &always, &report, error))
        return false;
    *stops = report.verdict.outcome == OUTCOME_RECOVERED && !report.verdict.findings.count &&
             report.verdict.has_kept &&
             run_faults_fired(report.evidence.run) > run_faults_fired(recurring->evidence.run);
    return true;
}

/*
 * One fault cannot tell an object that the recovery makes once from one that it makes every time.
 * So the site is failed again and again, and a run that settles this takes the place of the first.
 * What a derived trial's run has only kept is left to the single fault's trial.
 */
static bool follow_up(const struct trial_task *task, struct report *report, struct error *error)
{
    const struct verdict *verdict = &report->verdict;
    struct report again;

    if (verdict->findings.count
            ? !verdict->has_uncertain_leak || count_leaks(verdict) < verdict->findings.count
            : !verdict->has_kept || task->trial->is_derived)
        return true;
    for (size_t i = 0; i < COUNT_OF(recurrences); i++) {
        if (!try_recurrence(task, &recurrences[i], &again, error))
            return false;
        if (again.evidence.run->rules.items[0].fired < 2 ||
            again.verdict.outcome != OUTCOME_RECOVERED)
            continue;

        bool recurs = !verdict->findings.count && count_leaks(&again.verdict);
        bool stops = false;
        if (recurs && !try_always(task, &again, &stops, error))
            return false;
        /* This run replaces the first if it shows a leak that goes on, or that there is none. */
        if (recurs ? !stops
                   : verdict->findings.count && !again.verdict.findings.count &&
                         again.verdict.has_kept)
            *report = again;
        break;
    }
    return true;
}

static bool fails_one_call(const struct trial *trial)
{
    return trial->way == WAY_ONCE || trial->way == WAY_STATUS;
}

/* True if the trial's first fault can come again in the same run. */
static bool can_recur(const struct trial *trial)
{
    return fails_one_call(trial) || trial->way == WAY_SHORTAGE ||
           (trial->way == WAY_HANDLER && trial->rules->items.count == 2);
}

/* Returns the record of the trial's run, on one line. */
static const char *record_text(const struct trial_task *task, const struct report *report)
{
    const struct trial *trial = task->trial;
    json_object *object = new_object();

    add_number(object, "seed", trial->seed);
    if (trial->target) {
        add_number(object, "site", trial->target->number);
        add_number(object, "nth", trial->nth);
        add_numbers(object, "later_calls", &trial->later_calls);
        add_text(object, "way", way_names[trial->way]);
        add_text(object, "round", round_names[trial->round]);
        add_flag(object, "persistent", trial->way == WAY_PERSISTENT);
    }
    add_flag(object, "forked", report->evidence.run->forked);
    record_write(object, report);
    if (trial->target && (fails_one_call(trial) || trial->way == WAY_PERSISTENT))
        handler_faults_record(get_object(object, "details"), task->runner->campaign->plan,
                              task->baseline_sites, report->evidence.run);
    if (!trial->target && report->verdict.findings.count)
        add_shared(get_object(object, "details"), "named_faults",
                   replay_name_faults(&report->evidence));
    return finish_object(object, JSON_C_TO_STRING_PLAIN);
}

/* Returns a copy of a trial of several calls that fails only one of them. */
static struct trial *alone(const struct trial *trial, uint64_t nth)
{
    struct trial *single = NEW(struct trial);

    *single = *trial;
    single->name = format("%s-only-%" PRIu64, trial->name, nth);
    single->rules = node_list_of(node_with(trial->rules->items.items[0], "nth", node_number(nth)));
    single->nth = nth;
    single->later_calls = (number_list){0};
    return single;
}

struct trial trial_as_recorded(const struct trial *trial)
{
    struct trial copy = trial->recorded_nth ? *alone(trial, trial->recorded_nth) : *trial;

    copy.name = trial->name;
    copy.stays_whole = true;
    return copy;
}

/* Each retry makes the failed call again, which moves the later ones up. */
static const struct node *rules_of(const struct trial *trial)
{
    number_list numbers = {0};

    PUSH(numbers, trial->nth);
    FOR_EACH (nth, trial->later_calls)
        PUSH(numbers, *nth + numbers.count);
    return numbers.count > 1 ? rules_at(trial, &numbers) : trial->rules;
}

static bool has_coped(const struct report *report)
{
    return !report->verdict.findings.count && report->verdict.outcome == OUTCOME_RECOVERED;
}

/*
 * Only runs with a single fault can be compared with each other. And what a handler keeps of one
 * failed attempt, it may let go at the next.
 */
static bool needs_single_fault(const struct report *report)
{
    return has_coped(report) && (report->verdict.adaptation.key || report->verdict.has_kept);
}

/*
 * Returns the place, among the trial's calls, of the first that must be tried alone. With no
 * handler, a program that gives up at a site's first call will do so at the others.
 */
static size_t first_to_try(const struct report *report)
{
    uint64_t fired = report->evidence.run->rules.items[0].fired;
    const struct site *site = run_last_fault(report->evidence.run, NULL);

    if (fired > 1)
        return has_coped(report) && !needs_single_fault(report) ? fired : 0;
    if (!fired || report->verdict.findings.count)
        return SIZE_MAX;
    return has_coped(report) || (site && site->stack.handler) ? 1 : SIZE_MAX;
}

/*
 * Tries those calls alone about which the run with all of them says too little. The first run with
 * a finding becomes the trial's. Otherwise the first call's run does if the program gave up, which
 * may be due to the number of faults, or adapted.
 */
static bool split_up(struct trial_task *task, struct report *report, struct error *error)
{
    struct trial *whole = task->trial;
    bool has_adapted = has_coped(report) && report->verdict.adaptation.key;
    bool stands = report->verdict.findings.count || (has_coped(report) && !has_adapted);
    uint64_t fired = report->evidence.run->rules.items[0].fired;
    size_t last = needs_single_fault(report) && fired > 1 ? 0 : whole->later_calls.count;

    if (fired == 1)
        task->trial = alone(whole, whole->nth);
    for (size_t i = first_to_try(report); i <= last; i++) {
        struct trial *single = alone(whole, i ? whole->later_calls.items[i - 1] : whole->nth);
        struct report again;

        if (!try_rules(task, single, single->rules, single->name, &again, error))
            return false;
        if (again.verdict.findings.count || (!stands && !i)) {
            *report = again;
            task->trial = single;
        }
        if (again.verdict.findings.count)
            break;
    }
    return true;
}

static bool was_disturbed(const struct trial_task *task, const struct report *report)
{
    return task->is_beside_others && task->temporaries &&
           (interference_in_run(report) || interference_in_files(task->runner, task->temporaries));
}

bool trial_carry_out(void *data, unsigned slot, const char **result, struct error *error)
{
    struct trial_task *task = data;
    const struct trial *trial = task->trial;
    struct report report;

    task->slot = slot;
    if (trial->peer) {
        struct trial peer = trial_as_recorded(trial->peer);

        if (!try_rules(task, &peer, rules_of(&peer), format("%s-peer", trial->name), &report,
                       error))
            return false;
        task->peer = report.evidence.run;
    }
    if (!try_rules(task, trial, rules_of(trial), trial->name, &report, error) ||
        (trial->later_calls.count && !trial->stays_whole && !split_up(task, &report, error)))
        return false;
    trial = task->trial;
    if (trial->target && can_recur(trial) && !trial->later_calls.count &&
        !follow_up(task, &report, error))
        return false;
    *result = was_disturbed(task, &report) ? DISTURBED : record_text(task, &report);
    return true;
}
