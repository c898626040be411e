#include "harness/plan/match.h"

#include <fnmatch.h>

#include "harness/symbols/site_name.h"

static bool call_matches(const struct rule *rule, const struct candidate *candidate)
{
    bool from_library =
        candidate->stack->library || stack_is_runtimes_own(candidate->stack, candidate->call);
    bool directly = selector_has_directly(&rule->selector, candidate->call, candidate->class);

    if (!directly && !call_set_has(&rule->selector.by_runtime_name, candidate->call))
        return false;
    switch (rule->origin) {
    case ORIGIN_APP:
        return !from_library;
    case ORIGIN_LIBRARY:
        return from_library;
    case ORIGIN_ANY:
        return true;
    default:
        return directly || !from_library;
    }
}

static bool process_matches(const struct rule *rule, const struct candidate *candidate)
{
    const char *wanted = rule->process;

    if (rule->rank != NO_RANK && rule->rank != candidate->rank)
        return false;
    return !wanted || same(wanted, candidate->process) ||
           same(wanted, format("%s#%u", candidate->process, candidate->ordinal)) ||
           fnmatch(wanted, candidate->process, 0) == 0 ||
           fnmatch(wanted, candidate->called_as, 0) == 0;
}

static bool inside_matches(const struct rule *rule, const struct stack *stack)
{
    FOR_EACH (function, rule->inside)
        if (stack_is_inside(stack, *function))
            return true;
    return !rule->inside.count;
}

bool rule_applies(const struct rule *rule, const struct candidate *candidate)
{
    return call_matches(rule, candidate) && process_matches(rule, candidate) &&
           inside_matches(rule, candidate->stack) && site_matches(&rule->site, candidate->stack);
}
