#include "harness/verdict/verdict.h"

const char *const result_names[] = {"pass", "fail", "inconclusive", NULL};

uint64_t verdict_count_accepted(const struct verdict *verdict, const char *place)
{
    uint64_t count = 0;

    FOR_EACH (note, verdict->notes)
        count += note->acceptance && (!place || same(note->acceptance->node->place, place));
    return count;
}

const char *unused_text(const char *place, const char *reason)
{
    return format("the accept entry at %s matched no finding (%s)", place, reason);
}

void findings_merge(struct table *seen, finding_list *list, const char *key, struct finding finding)
{
    const char *key_in_list = format("%p %s", (void *)list, key);
    size_t *position = table_get(seen, key_in_list);

    if (position) {
        list->items[*position].count += finding.count;
        return;
    }
    position = NEW(size_t);
    *position = list->count;
    table_set(seen, key_in_list, position);
    PUSH(*list, finding);
}
