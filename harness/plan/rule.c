#include "harness/plan/rule.h"

#include <fnmatch.h>

#include "harness/plan/trigger.h"
#include "harness/util/spelling.h"

enum {
    NAMED_CALLS = 8 /* A warning lists this many. */
};

static const char keys[] =
    "call id optional error after until nth times probability occurrences min_size max_size "
    "device inside origin site stack process rank capturing";

/* Where there is a choice, that is the driver. */
static enum api first_of(unsigned apis)
{
    return (enum api)__builtin_ctz(apis);
}

static text_list names_in(unsigned apis, bool with_runtime_names)
{
    text_list names = {0};

    for (const struct status *status = statuses; status < statuses + status_count; status++) {
        if (!(apis >> status->api & 1))
            continue;
        PUSH(names, status->name);
        if (with_runtime_names && status->runtime_name)
            PUSH(names, status->runtime_name);
    }
    return names;
}

static const char *valid_text(unsigned apis)
{
    text_list names = names_in(apis, false);
    return format("the valid statuses are %s", join(&names, ", "));
}

static const struct status *find_status(const char *text, enum api api_of_numbers)
{
    for (const struct status *status = statuses; status < statuses + status_count; status++)
        if (same_word(text, status->name) || same_word(text, status->runtime_name) ||
            (status->api == api_of_numbers && same(text, format("%d", status->code))))
            return status;
    return NULL;
}

static bool refuse_unknown(struct field field, const char *text, unsigned apis)
{
    text_list names = names_in(apis, true);

    if (fnmatch("@(0|*_SUCCESS|cudaSuccess)", text, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return FAIL_AT(field.error, field.node->place, "'error' must be a failure, not '%s'; %s",
                       text, valid_text(apis));
    return FAIL_AT(field.error, field.node->place, "unknown status '%s'%s", text,
                   suggest(text, &names, valid_text(apis)));
}

static bool check_calls(struct field field, const char *text, struct rule *rule,
                        const struct status *status)
{
    bool is_number = !same(text, status->name) && !same(text, status->runtime_name);

    FOR_EACH (name, rule->call_names) {
        struct selector alone = {0};

        selector_add(&alone, *name, TO_FAIL, field);
        /* "*Create" with a status of cuBLAS can only mean the calls of cuBLAS. */
        if (!is_number && status->api != API_DRIVER) {
            selector_widen(&alone, *name);
            selector_widen(&rule->selector, *name);
        }

        unsigned apis = selector_apis(&alone);
        if (!(apis >> status->api & 1))
            return FAIL_AT(field.error, field.node->place,
                           "%s is a status of %s, which '%s' does not return; %s", status->name,
                           api_names[status->api], *name, valid_text(apis));
        if (is_number && status->api != API_DRIVER && apis != 1U << status->api)
            return refuse(field,
                          format("a name, because '%s' has calls of several libraries", *name));
    }
    return true;
}

static void warn_if_undocumented(struct field field, const struct rule *rule,
                                 const struct status *status, text_list *warnings)
{
    text_list names = {0};

    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (selector_has(&rule->selector, call, calls[call].class) && !call_documents(call, status))
            add_once(&names, calls[call].name);
    if (names.count > NAMED_CALLS + 1) {
        names.items[NAMED_CALLS] = format("and %zu more", names.count - NAMED_CALLS);
        names.count = NAMED_CALLS + 1;
    }
    if (names.count)
        PUSH(*warnings, format("%s: warning: %s is not a documented status of %s",
                               field.node->place, status->name, join(&names, ", ")));
}

/* Reads `error`. A class or glob then selects only those of its calls that have the status. */
static bool read_status(struct field entry, struct rule *rule, text_list *warnings)
{
    struct field field = field_of(entry, "error");
    unsigned apis = selector_apis(&rule->selector);
    const char *text = NULL;

    if (!field.node)
        return true;
    if (!read_text(field, &text))
        return false;

    const struct status *status = find_status(text, first_of(apis));
    if (!status)
        return refuse_unknown(field, text, apis);
    if (same_word(text, status->name))
        node_respell(field.node, status->name);
    if (same_word(text, status->runtime_name))
        node_respell(field.node, status->runtime_name);
    if (!check_calls(field, field.node->text, rule, status))
        return false;
    rule->per_call.status = status->code;
    rule->selector.excluded_apis = ~(1U << status->api);
    warn_if_undocumented(field, rule, status, warnings);
    return true;
}

const struct status *rule_status(const struct rule *rule, enum call_id call)
{
    int chosen = rule->per_call.status;
    return status_by_code(call_api(call), chosen ? chosen : calls[call].statuses[0]);
}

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

bool rule_is_persistent(const struct rule *rule)
{
    if (!rule->spans.count)
        return rule->per_call.probability >= 1;
    return rule->spans.items[rule->spans.count - 1].last == FOREVER;
}
