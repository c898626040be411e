#include "harness/campaign/trial.h"

/* Failing every other call lets each retry work. Failing calls in a row tests a loop of retries. */
static const struct recurrence {
    const char *name;
    uint64_t step, count;
} recurrences[] = {{"alternate", 2, 16}, {"thrice", 1, 3}};

static bool try_rules(struct runner *runner, const struct trial *trial, const struct node *rules,
                      const struct manner *manner, const char *name, struct report *report,
                      struct error *error)
{
    struct plan *plan = NEW(struct plan);

    *plan = *runner->campaign->plan;
    plan->seed = trial->seed;
    plan->shortage_lasts = trial->is_persistent;
    return plan_set_rules(plan, rules, error) &&
           runner_try(runner, plan, manner, name, report, error);
}

static const struct node *recurring_rules(const struct trial *trial,
                                          const struct recurrence *recurrence)
{
    const struct node *once = trial->rules->items.items[0];
    struct node *occurrences = node_new(NODE_LIST);
    struct node *rule = node_new(NODE_MAP);
    struct node *rules = node_new(NODE_LIST);

    for (size_t i = 0; i < once->keys.count; i++)
        if (!same(once->keys.items[i]->text, "nth"))
            node_set(rule, once->keys.items[i]->text, once->items.items[i]);
    for (uint64_t i = 0; i < recurrence->count; i++)
        node_append(occurrences, node_number(trial->nth + i * recurrence->step));
    node_set(rule, "occurrences", occurrences);
    node_append(rules, rule);
    return rules;
}

static bool has_leak(const struct verdict *verdict)
{
    FOR_EACH (finding, verdict->findings)
        if (same(finding->kind, "leak"))
            return true;
    return false;
}

/*
 * One fault cannot tell an object that the recovery makes once from one that it makes every time.
 * So the site is failed again and again, and a run that then leaks takes the place of the first.
 */
static bool follow_up_kept(struct runner *runner, const struct trial *trial,
                           const struct manner *manner, struct report *report, struct error *error)
{
    struct report again;

    for (size_t i = 0; i < COUNT_OF(recurrences) && !report->verdict.findings.count; i++) {
        if (!try_rules(runner, trial, recurring_rules(trial, &recurrences[i]), manner,
                       format("%s-%s", trial->name, recurrences[i].name), &again, error))
            return false;
        if (has_leak(&again.verdict))
            *report = again;
    }
    return true;
}

bool trial_perform(struct runner *runner, const struct trial *trial, struct manner manner,
                   struct report *report, struct error *error)
{
    const struct trial *peer = trial->peer;

    if (peer) {
        if (!try_rules(runner, peer, peer->rules, &manner, format("%s-peer", trial->name), report,
                       error))
            return false;
        manner.peer = report->evidence.run;
    }
    if (!try_rules(runner, trial, trial->rules, &manner, trial->name, report, error))
        return false;
    return !trial->target || trial->is_persistent || !report->verdict.has_kept ||
           follow_up_kept(runner, trial, &manner, report, error);
}
