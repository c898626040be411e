#include "harness/campaign/trial.h"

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

static bool try_rules(struct runner *runner, const struct trial *trial, const struct node *rules,
                      const struct launch_options *launch, const char *name, struct report *report,
                      struct error *error)
{
    struct plan *plan = NEW(struct plan);

    *plan = *runner->campaign->plan;
    plan->seed = trial->seed;
    plan->shortage_lasts = trial->is_persistent;
    return plan_set_rules(plan, rules, error) &&
           runner_try(runner, plan, launch, name, report, error);
}

static const struct node *recurring_rules(const struct trial *trial,
                                          const struct recurrence *recurrence)
{
    const struct node *once = trial->rules->items.items[0];
    struct node *occurrences = node_new(NODE_LIST);
    struct node *rule = node_new(NODE_MAP);
    struct node *rules = node_new(NODE_LIST);
    /*
     * The trial's own call must be among those that fail. If it is the site's last, all the others
     * have to come before it.
     */
    uint64_t before = recurrence->step > 1 || recurrence == &always
                          ? least((trial->nth - 1) / recurrence->step, recurrence->count - 1)
                          : 0;
    uint64_t first = trial->nth - before * recurrence->step;

    for (size_t i = 0; i < once->keys.count; i++)
        if (!same(once->keys.items[i]->text, "nth"))
            node_set(rule, once->keys.items[i]->text, once->items.items[i]);
    for (uint64_t i = 0; i < recurrence->count; i++)
        node_append(occurrences, node_number(first + i * recurrence->step));
    node_set(rule, "occurrences", occurrences);
    node_append(rules, rule);
    return rules;
}

static size_t count_leaks(const struct verdict *verdict)
{
    size_t count = 0;

    FOR_EACH (finding, verdict->findings)
        count += finding->kind == FINDING_LEAK;
    return count;
}

/* Sets `*stops` if the recovery still works after more faults than in `recurring`, with no leak. */
static bool try_always(struct runner *runner, const struct trial *trial,
                       const struct launch_options *launch, const struct report *recurring,
                       bool *stops, struct error *error)
{
    struct report report;

    if (!try_rules(runner, trial, recurring_rules(trial, &always), launch,
                   format("%s-%s", trial->name, always.name), &report, error))
        return false;
    *stops = report.verdict.outcome == OUTCOME_RECOVERED && !report.verdict.findings.count &&
             report.verdict.has_kept &&
             run_faults_fired(report.evidence.run) > run_faults_fired(recurring->evidence.run);
    return true;
}

/*
 * One fault cannot tell an object that the recovery makes once from one that it makes every time.
 * So the site is failed again and again, and a run that settles this takes the place of the first.
 */
static bool follow_up(struct runner *runner, const struct trial *trial,
                      const struct launch_options *launch, struct report *report,
                      struct error *error)
{
    const struct verdict *verdict = &report->verdict;
    struct report again;

    if (verdict->findings.count
            ? !verdict->has_uncertain_leak || count_leaks(verdict) < verdict->findings.count
            : !verdict->has_kept)
        return true;
    for (size_t i = 0; i < COUNT_OF(recurrences); i++) {
        if (!try_rules(runner, trial, recurring_rules(trial, &recurrences[i]), launch,
                       format("%s-%s", trial->name, recurrences[i].name), &again, error))
            return false;
        if (run_faults_fired(again.evidence.run) < 2 || again.verdict.outcome != OUTCOME_RECOVERED)
            continue;

        bool recurs = !verdict->findings.count && count_leaks(&again.verdict);
        bool stops = false;
        if (recurs && !try_always(runner, trial, launch, &again, &stops, error))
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

bool trial_perform(struct runner *runner, const struct trial *trial, struct launch_options launch,
                   struct report *report, struct error *error)
{
    const struct trial *peer = trial->peer;

    if (peer) {
        if (!try_rules(runner, peer, peer->rules, &launch, format("%s-peer", trial->name), report,
                       error))
            return false;
        launch.peer = report->evidence.run;
    }
    if (!try_rules(runner, trial, trial->rules, &launch, trial->name, report, error))
        return false;
    return !trial->target || trial->is_persistent ||
           follow_up(runner, trial, &launch, report, error);
}
