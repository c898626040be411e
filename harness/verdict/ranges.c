#include "harness/verdict/ranges.h"

#include "harness/verdict/message.h"

static const char *signature(const struct step *step)
{
    text_list parts = {0};

    PUSH(parts, format("%d %d %s %s", step->verdict->result, step->verdict->outcome,
                       step->refused ? site_key(step->refused) : "",
                       message_without_numbers(step->message)));
    FOR_EACH (finding, step->verdict->findings)
        add_once(&parts, format("%s %s", finding->kind,
                                finding->stack ? stack_key(finding->stack, false) : ""));
    return join(&parts, "\n");
}

static bool passes(const struct step *step)
{
    return step->verdict->outcome == OUTCOME_RECOVERED && step->verdict->result == RESULT_PASS;
}

struct ranges ranges_of(const step_list *steps)
{
    struct ranges ranges = {0};
    bool all_passed = true;

    FOR_EACH (step, *steps) {
        if (!ranges.list.count || !same(signature(step), signature(step - 1)))
            PUSH(ranges.list, (struct range){.first = (size_t)(step - steps->items)});
        ranges.list.items[ranges.list.count - 1].last = (size_t)(step - steps->items);
        all_passed &= passes(step);
        ranges.smallest_pass = passes(step) ? step->cap : ranges.smallest_pass;
        ranges.smallest_safe = all_passed ? step->cap : ranges.smallest_safe;
    }
    FOR_EACH (range, ranges.list) {
        const struct step *step = &steps->items[range->last];
        bool failed = !passes(step) && (step->verdict->result != RESULT_INCONCLUSIVE ||
                                        step->verdict->outcome != OUTCOME_RECOVERED);

        range->above_a_pass = failed && ranges.smallest_pass && step->cap > ranges.smallest_pass;
    }
    return ranges;
}
