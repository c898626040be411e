#include "harness/plan/memory_limits.h"

#include <stdlib.h>

#include "harness/util/spelling.h"

#define MAX_ATTEMPTS (UINT64_C(1) << 32)

static bool read_bytes(struct field field, struct cap *cap)
{
    if (!field.node)
        return true;
    cap->place = field.node->place;
    if (starts_with(field.node->text, "-"))
        return refuse(field, "above zero");
    return read_size(field, &cap->bytes) && (cap->bytes || refuse(field, "above zero"));
}

double cap_percentage(const struct node *node)
{
    const char *text = node && node->text ? node->text : "";
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(copy_text(text, digits), &end);

    return !*end && same(text + digits + strspn(text + digits, " "), "%") ? number : 0;
}

bool read_cap(struct field field, struct cap *cap)
{
    if (!field.node || !field.node->text || !strchr(field.node->text, '%'))
        return read_bytes(field, cap);

    double percentage = cap_percentage(field.node);
    *cap = (struct cap){.place = field.node->place};
    return (percentage > 0 && percentage <= 100) ||
           refuse(field, "a percentage above 0% and at most 100%");
}

bool cap_is_given(const struct cap *cap)
{
    return cap->bytes || cap->place;
}

static bool read_change(struct field entry, const rule_list *rules, struct memory_limits *memory)
{
    struct later_cap change = {.node = entry.node};

    if (memory->changes.count == MAX_CHANGES)
        return FAIL_AT(entry.error, entry.node->place, "a plan has at most %d changes",
                       MAX_CHANGES);
    if (!read_keys(entry, "after cap") || !require(entry, "after", "an event, such as mark:NAME") ||
        !require(entry, "cap", "the new size, such as 6GiB") ||
        !read_event(field_of(entry, "after"), rules, &change.after) ||
        !read_cap(field_of(entry, "cap"), &change.cap))
        return false;
    PUSH(memory->changes, change);
    return true;
}

bool read_memory(struct field field, const rule_list *rules, struct memory_limits *memory)
{
    static const char *const modes[] = {"count", "occupy", NULL};

    if (!read_keys(field, "cap mode pinned_cap changes") ||
        !read_cap(field_of(field, "cap"), &memory->cap) ||
        !read_bytes(field_of(field, "pinned_cap"), &memory->pinned_cap) ||
        !read_choice(field_of(field, "mode"), modes, &memory->mode))
        return false;

    field_list changes = items_of(field_of(field, "changes"));
    FOR_EACH (change, changes)
        if (!read_change(*change, rules, memory))
            return false;
    return check_not_empty(field_of(field, "changes"));
}

bool read_frees(struct field field, struct memory_limits *memory)
{
    static const char wanted[] = "a duration such as 50ms, 'sync' or {allocs: 3}";
    struct field delay = field_of(field, "delay");

    if (!read_keys(field, "delay"))
        return false;
    if (!delay.node)
        return !field.node ||
               FAIL_AT(field.error, field.node->place, "'frees' needs a 'delay': %s", wanted);
    if (delay.node->type == NODE_MAP && delay.node->keys.count) {
        memory->delay_type = DELAY_ALLOCS;
        return read_keys(delay, "allocs") &&
               read_number(field_of(delay, "allocs"), 1, MAX_ATTEMPTS, &memory->delay);
    }

    const char *text = scalar_of(delay);
    memory->delay_type = same_word(text, "sync") ? DELAY_SYNC : DELAY_TIME;
    memory->delay = 1;
    if (memory->delay_type == DELAY_SYNC) {
        node_respell(delay.node, "sync");
        return true;
    }
    return has_a_unit(text) ? read_duration(delay, &memory->delay) : refuse(delay, wanted);
}

bool memory_caps_devices(const struct memory_limits *memory)
{
    return cap_is_given(&memory->cap) || memory->changes.count;
}

bool memory_is_limited(const struct memory_limits *memory)
{
    return memory_caps_devices(memory) || memory->pinned_cap.bytes || memory->delay_type;
}
