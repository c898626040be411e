#include "harness/plan/rule.h"

bool rule_is_persistent(const struct rule *rule)
{
    if (!rule->spans.count)
        return rule->per_call.probability >= 1;
    return rule->spans.items[rule->spans.count - 1].last == FOREVER;
}
