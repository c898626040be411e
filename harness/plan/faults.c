#include "harness/plan/faults.h"

#include <string.h>

#include "harness/plan/status.h"
#include "harness/plan/trigger.h"

static const char keys[] =
    "call id optional error after until nth times probability occurrences min_size max_size "
    "device inside origin site stack process rank capturing";

static bool read_calls(struct field entry, struct rule *rule)
{
    field_list items = {0};
    const char *name = NULL;

    if (!field_of(entry, "call").node)
        return FAIL_AT(entry.error, entry.node->place,
                       "this rule has no 'call'; to fail device allocations, add 'call: alloc'");
    if (!read_one_or_many(field_of(entry, "call"), &items))
        return false;
    FOR_EACH (item, items) {
        if (!read_text(*item, &name))
            return false;
        name = selector_spelling(name);
        if (!selector_add(&rule->selector, name, TO_FAIL, *item))
            return false;
        node_respell(item->node, name);
        PUSH(rule->call_names, name);
    }
    return true;
}

static bool read_sizes(struct field entry, struct state_rule *rule)
{
    struct field max_size = field_of(entry, "max_size");

    rule->max_size = UINT64_MAX;
    if (!read_size(field_of(entry, "min_size"), &rule->min_size) ||
        !read_size(max_size, &rule->max_size))
        return false;
    return rule->min_size <= rule->max_size ||
           FAIL_AT(entry.error, max_size.node->place,
                   "'max_size' (%s) is below 'min_size' (%s), so no call can match",
                   format_size(rule->max_size), format_size(rule->min_size));
}

static bool read_process(struct field field, struct rule *rule)
{
    return read_text(field, &rule->process) &&
           (!rule->process || !strchr(rule->process, '/') ||
            refuse(field, "a program's name without its folder"));
}

static bool read_capturing(struct field field, enum capture_filter *filter)
{
    bool capturing = false;

    if (!read_flag(field, &capturing))
        return false;
    if (field.node)
        *filter = capturing ? CAPTURE_DURING : CAPTURE_OUTSIDE;
    return true;
}

static bool read_filters(struct field entry, struct rule *rule)
{
    static const char *const origins[] = {"app", "library", "any", NULL};
    int origin = ORIGIN_BY_NAME;

    rule->rank = NO_RANK;
    rule->per_call.device = ANY_DEVICE;
    bool read = read_sizes(entry, &rule->per_call) &&
                read_int(field_of(entry, "device"), 0, INT32_MAX, &rule->per_call.device) &&
                read_int(field_of(entry, "rank"), 0, INT32_MAX, &rule->rank) &&
                read_choice(field_of(entry, "origin"), origins, &origin) &&
                read_texts(field_of(entry, "inside"), &rule->inside) &&
                read_texts(field_of(entry, "site"), &rule->site) &&
                read_texts(field_of(entry, "stack"), &rule->stack) &&
                read_capturing(field_of(entry, "capturing"), &rule->per_call.capturing) &&
                read_process(field_of(entry, "process"), rule);
    rule->origin = (enum origin_filter)origin;
    return read;
}

static bool read_id(struct field field, const rule_list *earlier, const char **id)
{
    if (!read_text(field, id))
        return false;
    FOR_EACH (rule, *earlier)
        if (*id && same(rule->id, *id))
            return FAIL_AT(field.error, field.node->place, "duplicate id '%s'; it is also at %s",
                           *id, rule->node->place);
    return true;
}

static bool read_rule(struct field entry, rule_list *rules, text_list *warnings)
{
    struct rule rule = {.node = entry.node};

    if (!read_keys(entry, keys) || !read_calls(entry, &rule) ||
        !read_id(field_of(entry, "id"), rules, &rule.id) || !read_trigger(entry, &rule) ||
        !read_flag(field_of(entry, "optional"), &rule.is_optional) || !read_filters(entry, &rule) ||
        !read_status(entry, &rule, warnings))
        return false;
    PUSH(*rules, rule);
    return true;
}

/* After all rules are known, because an event may name a later one. */
static bool read_events(struct field entry, const rule_list *rules, struct rule *rule)
{
    struct field after = field_of(entry, "after");
    struct field until = field_of(entry, "until");
    const struct event *start = &rule->per_call.after;
    const struct event *end = &rule->per_call.until;

    if (!read_event(after, rules, &rule->per_call.after) ||
        !read_event(until, rules, &rule->per_call.until))
        return false;
    if (start->type == EVENT_FAULT && &rules->items[start->rule] == rule)
        return refuse(after, "another rule's fault");
    if (start->type == EVENT_TIME && end->type == EVENT_TIME &&
        end->nanoseconds <= start->nanoseconds)
        return refuse(until, "later than 'after'");
    return true;
}

bool read_rules(struct field field, rule_list *rules, text_list *warnings)
{
    uint32_t spans = 0;

    if (!field.node)
        return true;
    if (field.node->type != NODE_LIST)
        return refuse(field, "a list of rules, each starting with '- '");
    if (field.node->items.count > MAX_RULES)
        return FAIL_AT(field.error, field.node->items.items[MAX_RULES]->place,
                       "a plan has at most %d rules", MAX_RULES);
    FOR_EACH (item, field.node->items)
        if (!read_rule((struct field){field.key, *item, field.error}, rules, warnings))
            return false;
    FOR_EACH (rule, *rules) {
        if (!read_events((struct field){field.key, rule->node, field.error}, rules, rule))
            return false;
        rule->per_call.first_span = spans;
        rule->per_call.span_count = (uint32_t)rule->spans.count;
        spans += rule->per_call.span_count;
        if (spans > MAX_SPANS)
            return FAIL_AT(field.error, rule->node->place, "a plan lists at most %d occurrences",
                           MAX_SPANS);
    }
    return true;
}
