#include "harness/report/replay.h"

#include "common/calls/statuses.h"
#include "common/clock.h"
#include "harness/plan/rule.h"
#include "harness/symbols/site_name.h"
#include "harness/util/int_map.h"

struct writer {
    const struct evidence *evidence;
    struct node *rules;
    struct int_map written; /* The groups of sites that have their rules already. */
    size_t span_count;
};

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
static bool was_cut_short(const struct writer *writer, const struct site_group *group,
                          const struct span_record *record)
{
    const struct rule *rule = &writer->evidence->plan->rules.items[record->rule];

    return writer->evidence->run->timed_out &&
           record == &group->spans.items[group->spans.count - 1] &&
           record->span.last + 1 >= group->tally.calls &&
           (rule_is_persistent(rule) || record->span.last > record->span.first);
}

static span_list spans_with(const struct writer *writer, const struct site_group *group, int status)
{
    span_list spans = {0};

    FOR_EACH (record, group->spans) {
        struct span span = record->span;
        if (was_cut_short(writer, group, record))
            span.last = FOREVER;
        if (record->status == status && !(record->rule && writer->evidence->plan->shortage_lasts))
            PUSH(spans, span);
    }
    return spans;
}

/* The rule has no trigger if `spans` is NULL. */
static struct node *rule_for(const struct fault *fault, enum grouping grouping,
                             const struct status *status, const span_list *spans)
{
    const struct process *process = fault->process;
    text_list site = site_name(&fault->site->stack, grouping);
    struct node *rule = node_new(NODE_MAP);

    node_set(rule, "call", node_scalar(calls[fault->site->call].name));
    if (spans)
        write_trigger(rule, spans);
    if (status->code != calls[fault->site->call].statuses[0])
        node_set(rule, "error", node_scalar(status->name));
    node_set(rule, "process", node_scalar(process_name(process)));
    if (process->rank >= 0)
        node_set(rule, "rank", node_number((uint64_t)process->rank));
    node_set(rule, "site", node_texts(&site));
    return rule;
}

static void add_rule(struct writer *writer, const struct fault *fault, const struct status *status,
                     const span_list *spans)
{
    struct node *rule = rule_for(fault, grouping_for(fault->site), status, spans);

    if (writer->evidence->plan->shortage_lasts)
        node_set(rule, "id", node_scalar(writer->evidence->plan->rules.items[0].id));
    node_append(writer->rules, rule);
    writer->span_count += spans->count;
}

static void add_group(struct writer *writer, const struct fault *fault)
{
    enum grouping grouping = grouping_for(fault->site);
    const struct site_group *group = &fault->site->leaders[grouping]->groups[grouping];

    if ((*int_map_at(&writer->written, (uintptr_t)group))++)
        return;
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

/* Returns a rule for each site with a fault, or NULL if the plan's own rules have to serve. */
static const struct node *named_faults(const struct evidence *evidence)
{
    struct writer writer = {.evidence = evidence, .rules = node_new(NODE_LIST)};
    fault_list faults = run_faults(evidence->run);

    if ((evidence->run->gaps & (GAP_SPANS | GAP_RECORDS)) ||
        rules_repeat_better(evidence->plan, &faults) || plan_waits_for_a_fault(evidence->plan))
        return NULL;
    FOR_EACH (fault, faults)
        if (!fault_is_refusal(fault))
            add_group(&writer, fault);
    int_map_free(&writer.written);

    size_t count = writer.rules->items.count;
    if (evidence->plan->shortage_lasts) {
        node_append(writer.rules, evidence->plan->rules.items[1].node);
        return count == 1 ? writer.rules : NULL;
    }
    return count && count <= MAX_RULES && writer.span_count <= MAX_SPANS ? writer.rules : NULL;
}

static const struct node *baseline_node(const struct plan *plan)
{
    struct node *baseline = node_new(NODE_MAP);

    if (!plan->has_baseline)
        node_set(baseline, "run", node_scalar("false"));
    if (plan->baseline_code)
        node_set(baseline, "exit_code", node_number((uint64_t)plan->baseline_code));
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

/* The same cap refuses the same calls. */
static const struct node *memory_node(const struct plan *plan)
{
    const struct node *memory = node_get(plan->node, "memory");
    uint64_t cap = plan->memory.cap.bytes;

    return cap ? node_with(memory, "cap", node_scalar(format_cap(cap))) : memory;
}

/* A campaign of many runs expects more outcomes than its plan says. */
static const struct node *expect_node(const struct evidence *evidence)
{
    const struct node *expect = node_get(evidence->plan->node, "expect");
    text_list outcomes = {0};

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (evidence->plan->expect.outcomes[outcome])
            PUSH(outcomes, outcome_names[outcome]);
    return evidence->campaign != CAMPAIGN_SINGLE
               ? node_with(expect, "outcome", node_texts(&outcomes))
               : expect;
}

const char *replay_plan_text(const struct evidence *evidence)
{
    const struct plan *plan = evidence->plan;
    const struct node *faults = named_faults(evidence);
    struct node *root = node_new(NODE_MAP);

    /* A command or a campaign may have changed these, so they are written as the run had them. */
    const struct {
        const char *key;
        const struct node *value; /* NULL leaves the key out. */
    } actual[] = {
        {"version", node_number(PLAN_VERSION)},
        {"backend", node_scalar(backend_names[plan->backend])},
        {"seed", node_number(plan->seed)},
        {"timeout", timeout_node(evidence->run->timeout)},
        {"baseline", baseline_node(plan)},
        /* The original rules and seed choose the same calls, as long as the program is the same. */
        {"faults", faults ? faults : node_get(plan->node, "faults")},
        {"memory", memory_node(plan)},
        {"profile", plan->profile ? node_scalar("true") : NULL},
        {"expect", expect_node(evidence)},
    };
    const struct node *rest = plan->node;

    for (size_t i = 0; i < COUNT_OF(actual); i++) {
        node_set(root, actual[i].key, actual[i].value);
        rest = node_with(rest, actual[i].key, NULL);
    }

    /* Every other key is copied. The options that have a plan key are among them. */
    for (size_t i = 0; i < rest->keys.count; i++)
        node_set(root, rest->keys.items[i]->text, rest->items.items[i]);
    return node_to_yaml(root);
}

static int compare_fault_spans(const void *left, const void *right)
{
    return compare_numbers(((const struct fault_span *)left)->at,
                           ((const struct fault_span *)right)->at);
}

static void add_fault_spans(const struct fault *fault, const struct site_group *group,
                            struct node *rules, fault_span_list *spans)
{
    for (const struct status *status = statuses; status < statuses + status_count; status++) {
        size_t before = spans->count;

        FOR_EACH (record, group->spans)
            if (status == status_by_code(call_api(fault->site->call), record->status))
                PUSH(*spans, (struct fault_span){rules->items.count, record->span, record->at});
        if (spans->count > before)
            node_append(rules, rule_for(fault, BY_LINE, status, NULL));
    }
}

struct named_faults replay_name_faults(const struct evidence *evidence)
{
    struct node *rules = node_new(NODE_LIST);
    struct named_faults named = {0};
    fault_list faults = run_faults(evidence->run);
    struct int_map seen = {0};

    if ((evidence->run->gaps & (GAP_SPANS | GAP_RECORDS)) || plan_waits_for_a_fault(evidence->plan))
        return named;
    FOR_EACH (fault, faults) {
        const struct site *leader = fault_is_refusal(fault) ? NULL : fault->site->leaders[BY_LINE];

        if (leader && !(*int_map_at(&seen, (uintptr_t)leader))++)
            add_fault_spans(fault, &leader->groups[BY_LINE], rules, &named.spans);
    }
    int_map_free(&seen);
    SORT(named.spans, compare_fault_spans);
    named.rules = node_to_yaml(rules);
    return named;
}
