#include "harness/verdict/verdict.h"

const char *const result_names[] = {"pass", "fail", "inconclusive"};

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

const char *verdict_outcome_text(const struct verdict *verdict)
{
    return format("%s (%s)", outcome_names[verdict->outcome], verdict->outcome_detail);
}
