#include "harness/plan/accept.h"

#include "harness/util/spelling.h"

static bool read_kind(struct field field, enum finding_kind *kind)
{
    int choice = 0;

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (same_word(field.node->text, outcome_names[outcome]))
            return FAIL_AT(field.error, field.node->place,
                           "'%s' is an outcome; write 'kind: outcome' and 'outcome: %s'",
                           field.node->text, outcome_names[outcome]);
    if (!read_choice(field, finding_kinds, &choice))
        return false;
    *kind = (enum finding_kind)choice;
    return true;
}

static bool read_entry(struct field entry, struct acceptance *acceptance)
{
    *acceptance = (struct acceptance){.node = entry.node, .max_bytes = UINT64_MAX};
    return read_keys(entry, "kind reason inside message outcome process max_bytes") &&
           require(entry, "kind", "the kind of finding, such as leak") &&
           require(entry, "reason", "why the finding may stay") &&
           read_kind(field_of(entry, "kind"), &acceptance->kind) &&
           read_text(field_of(entry, "reason"), &acceptance->reason) &&
           read_texts(field_of(entry, "inside"), &acceptance->inside) &&
           read_patterns(field_of(entry, "message"), &acceptance->messages) &&
           read_choices(field_of(entry, "outcome"), outcome_names, &acceptance->outcomes) &&
           read_text(field_of(entry, "process"), &acceptance->process) &&
           read_size(field_of(entry, "max_bytes"), &acceptance->max_bytes);
}

bool read_accept(struct field field, acceptance_list *list)
{
    struct acceptance acceptance;

    if (!field.node)
        return true;
    if (field.node->type != NODE_LIST)
        return refuse(field, "a list of entries, each starting with '- '");
    FOR_EACH (item, field.node->items) {
        if (!read_entry((struct field){field.key, *item, field.error}, &acceptance))
            return false;
        PUSH(*list, acceptance);
    }
    return true;
}
