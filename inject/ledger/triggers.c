#include "inject/ledger/triggers.h"

#include <string.h>

#include "common/hash.h"
#include "common/rare.h"

/* Something that has just happened, to compare with the events that rules wait for. */
struct happening {
    enum event_type type;
    const char *mark;
    enum call_id call;
    uint32_t rule;
};

static bool is_awaited(const struct plan_event *event, const struct happening *happening)
{
    if (event->type != happening->type)
        return false;
    if (event->type == EVENT_MARK)
        return strcmp(event->mark, happening->mark) == 0;
    if (event->type == EVENT_CALL)
        return call_set_has(&event->calls, happening->call);
    return event->rule == happening->rule;
}

/* `announced` says whether an event of the sorts that announce() sees has come for this rule. */
static bool has_happened(const struct triggers *triggers, const struct plan_event *event,
                         bool announced)
{
    if (event->type == EVENT_READY)
        return *triggers->is_ready;
    return event->type == EVENT_TIME ? triggers->elapsed() >= event->nanoseconds : announced;
}

static bool is_waiting(const struct triggers *triggers, uint32_t index)
{
    const struct plan_event *after = &triggers->plan->rules[index].after;

    return after->type != EVENT_NONE &&
           !has_happened(triggers, after, rule_set_has(&triggers->opened, index));
}

static bool is_open(const struct triggers *triggers, uint32_t index)
{
    return !is_waiting(triggers, index) &&
           !has_happened(triggers, &triggers->plan->rules[index].until,
                         rule_set_has(&triggers->closed, index));
}

/* `until` only counts once a rule is open, so `after: call:A, until: call:B` ignores earlier Bs. */
OUT_OF_LINE static void announce(struct triggers *triggers, const struct happening *happening)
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

static bool matches(const struct triggers *triggers, uint32_t index, const struct attempt *attempt)
{
    const struct state_rule *rule = &triggers->plan->rules[index];

    return rule_set_has(attempt->rules, index) && attempt->size >= rule->min_size &&
           attempt->size <= rule->max_size &&
           (rule->device == ANY_DEVICE || rule->device == attempt->device) &&
           rule->capturing != (attempt->capturing ? CAPTURE_OUTSIDE : CAPTURE_DURING) &&
           is_open(triggers, index);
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
