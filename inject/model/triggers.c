#include "inject/model/triggers.h"

#include <string.h>

#include "common/hash.h"

/* Something that has just happened, to compare with the events that rules wait for. */
struct happening {
    enum event_type type;
    const char *mark;
    enum call_id call;
    uint32_t rule;
};

static bool is_awaited(const struct event *event, const struct happening *happening)
{
    if (event->type != happening->type)
        return false;
    if (event->type == EVENT_MARK)
        return strcmp(event->mark, happening->mark) == 0;
    if (event->type == EVENT_CALL)
        return call_set_has(&event->calls, happening->call);
    return event->rule == happening->rule;
}

static bool is_waiting(const struct triggers *triggers, uint32_t index)
{
    const struct event *after = &triggers->plan->rules[index].after;

    if (after->type == EVENT_READY)
        return !*triggers->is_ready;
    if (after->type == EVENT_TIME)
        return triggers->elapsed() < after->nanoseconds;
    return after->type != EVENT_NONE && !rule_set_has(&triggers->opened, index);
}

/* `until` only counts once a rule is open, so `after: call:A, until: call:B` ignores earlier Bs. */
static void announce(struct triggers *triggers, const struct happening *happening)
{
    for (uint32_t i = 0; i < triggers->plan->rule_count; i++) {
        const struct state_rule *rule = &triggers->plan->rules[i];

        if (is_awaited(&rule->after, happening) && is_waiting(triggers, i))
            rule_set_add(&triggers->opened, i);
        else if (is_awaited(&rule->until, happening) && !is_waiting(triggers, i))
            rule_set_add(&triggers->closed, i);
    }
    for (uint32_t i = 0; i < triggers->plan->memory.change_count; i++)
        if (is_awaited(&triggers->plan->memory.changes[i].after, happening))
            triggers->changes_due |= UINT64_C(1) << i;
    triggers->iteration_ended |= is_awaited(&triggers->plan->iteration, happening);
}

static bool has_happened(const struct triggers *triggers, const struct event *event, bool announced,
                         uint64_t elapsed)
{
    if (event->type == EVENT_READY)
        return *triggers->is_ready;
    return event->type == EVENT_TIME ? elapsed >= event->nanoseconds : announced;
}

static bool is_open(const struct triggers *triggers, uint32_t index, uint64_t elapsed)
{
    const struct state_rule *rule = &triggers->plan->rules[index];

    if (has_happened(triggers, &rule->until, rule_set_has(&triggers->closed, index), elapsed))
        return false;
    return rule->after.type == EVENT_NONE ||
           has_happened(triggers, &rule->after, rule_set_has(&triggers->opened, index), elapsed);
}

static bool matches(const struct triggers *triggers, uint32_t index, const struct attempt *attempt)
{
    const struct state_rule *rule = &triggers->plan->rules[index];

    return rule_set_has(attempt->rules, index) && attempt->size >= rule->min_size &&
           attempt->size <= rule->max_size &&
           (rule->device == ANY_DEVICE || rule->device == attempt->device) &&
           rule->capturing != (attempt->capturing ? CAPTURE_OUTSIDE : CAPTURE_DURING) &&
           is_open(triggers, index, attempt->elapsed);
}

static bool spans_contain(const struct span *spans, uint32_t count, uint64_t occurrence)
{
    for (uint32_t i = 0; i < count && spans[i].first <= occurrence; i++)
        if (occurrence <= spans[i].last)
            return true;
    return false;
}

static bool is_due(const struct triggers *triggers, uint32_t index, const struct attempt *attempt)
{
    const struct state_plan *plan = triggers->plan;
    const struct state_rule *rule = &plan->rules[index];

    if (rule->span_count)
        return spans_contain(&plan->spans[rule->first_span], rule->span_count,
                             triggers->counted[index]);

    uint64_t draw = hash_mix(hash_mix(hash_mix(HASH_START, plan->seed), index), attempt->identity);
    return (double)(draw >> 11) * 0x1p-53 < rule->probability;
}

int triggers_decide(struct triggers *triggers, const struct attempt *attempt)
{
    int decider = NO_RULE;

    for (uint32_t i = 0; i < triggers->plan->rule_count; i++) {
        if (!matches(triggers, i, attempt))
            continue;
        triggers->counted[i]++;
        triggers->tallies[i].matched++;
        if (!is_due(triggers, i, attempt))
            continue;
        if (decider == NO_RULE)
            decider = (int)i;
        else
            triggers->tallies[i].shadowed++;
    }
    if (decider != NO_RULE) {
        triggers->tallies[decider].fired++;
        announce(triggers, &(struct happening){.type = EVENT_FAULT, .rule = (uint32_t)decider});
    }
    return decider;
}

void triggers_on_mark(struct triggers *triggers, const char *name)
{
    announce(triggers, &(struct happening){.type = EVENT_MARK, .mark = name});
}

void triggers_on_call(struct triggers *triggers, enum call_id call)
{
    announce(triggers, &(struct happening){.type = EVENT_CALL, .call = call});
}

void triggers_on_fork(struct triggers *triggers)
{
    memset(triggers->counted, 0, sizeof triggers->counted);
}
