/* Writes the plan that repeats a run's faults: by process, site and occurrence. */
#include "common/calls/statuses.h"
#include "common/clock.h"
#include "harness/plan/trigger.h"
#include "harness/report/report.h"
#include "harness/symbols/site_name.h"
#include "harness/util/table.h"
#include "harness/verdict/faults.h"

struct writer {
    const struct evidence *evidence;
    struct node *rules;
    struct table written; /* groups */
    size_t span_count;
};

static struct node *number(uint64_t value)
{
    return node_scalar(format("%" PRIu64, value));
}

static struct node *list_of(const text_list *texts)
{
    struct node *list = node_new(NODE_LIST);

    FOR_EACH (text, *texts)
        node_append(list, node_scalar(*text));
    return list;
}

/*
 * Function names survive an edit and lines do not. But when threads interleave their calls on
 * several lines of one function, only the line makes the count repeatable.
 */
static enum grouping grouping_for(const struct site *site)
{
    const struct group_tally *function = &site->leaders[BY_FUNCTION]->groups[BY_FUNCTION].tally;
    const struct group_tally *line = &site->leaders[BY_LINE]->groups[BY_LINE].tally;

    return function->thread == SEVERAL_THREADS && line->calls != function->calls ? BY_LINE
                                                                                 : BY_FUNCTION;
}

/* A loop that was still failing when it was killed would get past any finite count. */
static bool was_cut_short(const struct writer *writer, const struct group *group,
                          const struct span_record *record)
{
    const struct rule *rule = &writer->evidence->plan->rules.items[record->rule];

    return writer->evidence->run->timed_out &&
           record == &group->spans.items[group->spans.count - 1] &&
           record->span.last + 1 >= group->tally.calls &&
           (rule_is_persistent(rule) || record->span.last > record->span.first);
}

static span_list spans_with(const struct writer *writer, const struct group *group, int status)
{
    span_list spans = {0};

    FOR_EACH (record, group->spans) {
        struct span span = record->span;
        if (was_cut_short(writer, group, record))
            span.last = FOREVER;
        if (record->status == status)
            PUSH(spans, span);
    }
    return spans;
}

static void set_trigger(struct node *rule, const span_list *spans)
{
    struct span first = spans->items[0];
    text_list texts = {0};

    if (spans->count > 1) {
        FOR_EACH (span, *spans)
            PUSH(texts, format_span(*span));
        node_set(rule, "occurrences", list_of(&texts));
        return;
    }
    node_set(rule, "nth", number(first.first));
    if (first.last == FOREVER)
        node_set(rule, "times", node_scalar("forever"));
    else if (first.last > first.first)
        node_set(rule, "times", number(first.last - first.first + 1));
}

static void add_rule(struct writer *writer, const struct fault *fault, const struct status *status,
                     const span_list *spans)
{
    const struct process *process = fault->process;
    text_list site = site_name(&fault->site->stack, grouping_for(fault->site));
    struct node *rule = node_new(NODE_MAP);

    node_set(rule, "call", node_scalar(calls[fault->site->call].name));
    set_trigger(rule, spans);
    if (status->code != calls[fault->site->call].statuses[0])
        node_set(rule, "error", node_scalar(status->name));
    node_set(rule, "process", node_scalar(process_name(process)));
    if (process->rank >= 0)
        node_set(rule, "rank", number((uint64_t)process->rank));
    node_set(rule, "site", list_of(&site));
    node_append(writer->rules, rule);
    writer->span_count += spans->count;
}

static void add_group(struct writer *writer, const struct fault *fault)
{
    enum grouping grouping = grouping_for(fault->site);
    const struct group *group = &fault->site->leaders[grouping]->groups[grouping];
    const char *key = format("%p", (const void *)group);

    if (table_get(&writer->written, key))
        return;
    table_set(&writer->written, key, writer);
    for (const struct status *status = statuses; status < statuses + status_count; status++) {
        span_list spans = spans_with(writer, group, status->code);
        if (spans.count && status == status_by_code(call_api(fault->site->call), status->code))
            add_rule(writer, fault, status, &spans);
    }
}

/*
 * Processes of one name may start in another order next time, or share out their work differently.
 * Rules that only count calls find the same calls wherever they land.
 */
static bool rules_repeat_better(const struct plan *plan, const fault_list *faults)
{
    bool has_namesakes = false;

    FOR_EACH (rule, plan->rules)
        if (!rule->spans.count || rule->per_call.after.type == EVENT_TIME ||
            rule->per_call.until.type == EVENT_TIME)
            return false;
    FOR_EACH (fault, *faults)
        has_namesakes |= fault->process->has_namesakes && !fault_is_refusal(fault);
    return has_namesakes;
}

/* Named faults have no ids. */
static bool waits_for_a_fault(const struct plan *plan)
{
    FOR_EACH (change, plan->memory.changes)
        if (change->after.type == EVENT_FAULT)
            return true;
    return plan->iteration.type == EVENT_FAULT;
}

/* NULL if the plan's own rules have to serve. */
static const struct node *named_faults(const struct evidence *evidence)
{
    struct writer writer = {.evidence = evidence, .rules = node_new(NODE_LIST)};
    fault_list faults = run_faults(evidence->run);

    if ((evidence->run->gaps & (GAP_SPANS | GAP_RECORDS)) ||
        rules_repeat_better(evidence->plan, &faults) || waits_for_a_fault(evidence->plan))
        return NULL;
    FOR_EACH (fault, faults)
        if (!fault_is_refusal(fault))
            add_group(&writer, fault);

    size_t count = writer.rules->items.count;
    return count && count <= MAX_RULES && writer.span_count <= MAX_SPANS ? writer.rules : NULL;
}

static const struct node *baseline_node(const struct plan *plan)
{
    struct node *baseline = node_new(NODE_MAP);

    if (!plan->has_baseline)
        node_set(baseline, "run", node_scalar("false"));
    if (plan->baseline_code)
        node_set(baseline, "exit_code", number((uint64_t)plan->baseline_code));
    return baseline->keys.count ? baseline : NULL;
}

static const struct node *timeout_node(uint64_t nanoseconds)
{
    uint64_t milliseconds = (nanoseconds + MILLISECOND - 1) / MILLISECOND;

    if (!milliseconds)
        return NULL;
    if (milliseconds % 1000)
        return node_scalar(format("%" PRIu64 "ms", milliseconds));
    return node_scalar(format("%" PRIu64 "s", milliseconds / 1000));
}

/* A copy of a mapping, which may be NULL, with one key set. */
static const struct node *with_key(const struct node *map, const char *key,
                                   const struct node *value)
{
    struct node *copy = node_new(NODE_MAP);

    node_set(copy, key, value);
    for (size_t i = 0; map && i < map->keys.count; i++)
        if (!same(map->keys.items[i]->text, key))
            node_set(copy, map->keys.items[i]->text, map->items.items[i]);
    return copy;
}

/* The same cap refuses the same calls. */
static const struct node *memory_node(const struct plan *plan)
{
    const struct node *memory = node_get(plan->node, "memory");
    uint64_t cap = plan->memory.cap.bytes;

    return cap ? with_key(memory, "cap", node_scalar(format_cap(cap))) : memory;
}

/* A squeeze expects more outcomes than its plan says. */
static const struct node *expect_node(const struct evidence *evidence)
{
    const struct node *expect = node_get(evidence->plan->node, "expect");
    text_list outcomes = {0};

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (evidence->plan->expect.outcomes[outcome])
            PUSH(outcomes, outcome_names[outcome]);
    return evidence->squeezed ? with_key(expect, "outcome", list_of(&outcomes)) : expect;
}

const char *replay_plan_text(const struct evidence *evidence)
{
    const struct plan *plan = evidence->plan;
    const struct node *faults = named_faults(evidence);
    struct node *root = node_new(NODE_MAP);

    node_set(root, "version", number(PLAN_VERSION));
    node_set(root, "backend", node_scalar(backend_names[plan->backend]));
    node_set(root, "seed", number(plan->seed));
    node_set(root, "timeout", timeout_node(evidence->run->timeout));
    node_set(root, "env", node_get(plan->node, "env"));
    node_set(root, "baseline", baseline_node(plan));
    /* The original rules and seed choose the same calls, as long as the program is the same. */
    node_set(root, "faults", faults ? faults : node_get(plan->node, "faults"));
    node_set(root, "memory", memory_node(plan));
    node_set(root, "frees", node_get(plan->node, "frees"));
    node_set(root, "iteration", plan->iteration_text ? node_scalar(plan->iteration_text) : NULL);
    node_set(root, "profile", plan->profile ? node_scalar("true") : NULL);
    node_set(root, "no_cache", plan->no_cache ? node_scalar("true") : NULL);
    node_set(root, "expect", expect_node(evidence));
    return node_to_yaml(root);
}
