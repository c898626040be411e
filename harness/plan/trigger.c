#include "harness/plan/trigger.h"

#include <ctype.h>
#include <string.h>

#include "harness/util/spelling.h"

static bool read_count_or_forever(struct field field, uint64_t *count)
{
    static const char *const forever[] = {"forever", NULL};
    int choice;

    if (!field.node || !field.node->text || !isalpha((unsigned char)*field.node->text))
        return read_number(field, 1, MAX_OCCURRENCE, count);
    *count = FOREVER;
    return read_choice(field, forever, &choice) || refuse(field, "a whole number or 'forever'");
}

static bool read_nth_and_times(struct field entry, struct rule *rule)
{
    uint64_t nth = 1;
    uint64_t times = 1;

    if (!read_number(field_of(entry, "nth"), 1, MAX_OCCURRENCE, &nth) ||
        !read_count_or_forever(field_of(entry, "times"), &times))
        return false;
    PUSH(rule->spans, (struct span){nth, times == FOREVER ? FOREVER : nth + times - 1});
    return true;
}

static struct field part_of(struct field field, const char *text, size_t length)
{
    struct node *part = node_scalar(copy_text(text, length));

    part->place = field.node->place;
    return (struct field){field.key, part, field.error};
}

static bool read_span(struct field field, struct span *span)
{
    const char *text = field.node->type == NODE_SCALAR ? field.node->text : "";
    const char *dash = strchr(text, '-');
    const char *last = dash ? dash + 1 : text;

    return (read_number(part_of(field, text, strcspn(text, "-")), 1, MAX_OCCURRENCE,
                        &span->first) &&
            read_count_or_forever(part_of(field, last, strlen(last)), &span->last) &&
            span->first <= span->last) ||
           refuse(field, "a count from 1, or a range such as 3-5 or 3-forever");
}

static bool read_occurrences(struct field field, struct rule *rule)
{
    field_list items = {0};
    struct span span = {0};

    if (!read_one_or_many(field, &items))
        return false;
    FOR_EACH (item, items) {
        uint64_t previous = span.last;
        if (!read_span(*item, &span))
            return false;
        if (span.first <= previous)
            return refuse(*item, "in rising order");
        node_respell(item->node, format_span(span));
        PUSH(rule->spans, span);
    }
    return true;
}

static bool check_alone(struct field entry, const char *key, const char *rivals)
{
    text_list names = split(rivals, ' ');

    FOR_EACH (name, names) {
        const struct node *rival = node_get(entry.node, *name);
        if (rival)
            return FAIL_AT(entry.error, rival->place, "'%s' cannot be combined with '%s'", *name,
                           key);
    }
    return true;
}

bool read_trigger(struct field entry, struct rule *rule)
{
    struct field probability = field_of(entry, "probability");
    struct field occurrences = field_of(entry, "occurrences");

    if (probability.node)
        return check_alone(entry, probability.key, "nth times occurrences") &&
               read_probability(probability, &rule->per_call.probability);
    if (occurrences.node)
        return check_alone(entry, occurrences.key, "nth times") &&
               read_occurrences(occurrences, rule);
    return read_nth_and_times(entry, rule);
}

const char *format_span(struct span span)
{
    if (span.last == FOREVER)
        return format("%" PRIu64 "-forever", span.first);
    if (span.last == span.first)
        return format("%" PRIu64, span.first);
    return format("%" PRIu64 "-%" PRIu64, span.first, span.last);
}

static bool read_mark(struct field field, const char *name, struct event *event)
{
    if (strlen(name) >= sizeof event->mark)
        return FAIL_AT(field.error, field.node->place, "a mark's name has at most %d bytes",
                       MAX_NAME - 1);
    event->type = EVENT_MARK;
    memcpy(event->mark, name, strlen(name) + 1);
    node_respell(field.node, format("mark:%s", name));
    return true;
}

static bool read_call(struct field field, const char *name, struct event *event)
{
    struct selector selector = {0};

    name = selector_spelling(name);
    if (!selector_add(&selector, name, TO_AWAIT, field))
        return false;
    node_respell(field.node, format("call:%s", name));
    event->type = EVENT_CALL;
    event->calls = selector_rows(&selector);
    return true;
}

static bool read_fault(struct field field, const char *id, const rule_list *rules,
                       struct event *event)
{
    text_list ids = {0};

    event->type = EVENT_FAULT;
    node_respell(field.node, format("fault:%s", id));
    FOR_EACH (rule, *rules) {
        event->rule = (uint32_t)(rule - rules->items);
        if (same(rule->id, id))
            return true;
        if (rule->id)
            PUSH(ids, rule->id);
    }
    return FAIL_AT(field.error, field.node->place, "no rule has the id '%s'%s", id,
                   ids.count ? suggest(id, &ids, NULL) : "");
}

bool read_event(struct field field, const rule_list *rules, struct event *event)
{
    if (!field.node)
        return true;

    const char *text = field.node->type == NODE_SCALAR ? field.node->text : "";
    const char *name = strchr(text, ':') ? strchr(text, ':') + 1 : "";
    const char *type = copy_text(text, strcspn(text, ":"));
    name += strspn(name, " ");
    if (*name && same_word(type, "mark"))
        return read_mark(field, name, event);
    if (*name && same_word(type, "call"))
        return read_call(field, name, event);
    if (*name && same_word(type, "fault"))
        return read_fault(field, name, rules, event);

    event->type = same_word(text, "ready") ? EVENT_READY : EVENT_TIME;
    if (event->type == EVENT_READY) {
        node_respell(field.node, "ready");
        return true;
    }
    return has_a_unit(text)
               ? read_duration(field, &event->nanoseconds)
               : refuse(field, "mark:NAME, call:NAME, fault:ID, ready or a duration such as 2s");
}

void write_trigger(struct node *rule, const span_list *spans)
{
    struct span first = spans->items[0];
    text_list texts = {0};

    if (spans->count > 1) {
        FOR_EACH (span, *spans)
            PUSH(texts, format_span(*span));
        node_set(rule, "occurrences", node_texts(&texts));
        return;
    }
    node_set(rule, "nth", node_number(first.first));
    if (first.last == FOREVER)
        node_set(rule, "times", node_scalar("forever"));
    else if (first.last > first.first)
        node_set(rule, "times", node_number(first.last - first.first + 1));
}
