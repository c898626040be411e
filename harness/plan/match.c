#include "harness/plan/match.h"

#include <fnmatch.h>

#include "harness/symbols/site_name.h"

static bool call_matches(const struct rule *rule, const struct candidate *candidate)
{
    bool from_library =
        candidate->stack->library || stack_is_runtimes_own(candidate->stack, candidate->call);
    bool directly = selector_has_directly(&rule->selector, candidate->call, candidate->class);

    if (!selector_has(&rule->selector, candidate->call, candidate->class))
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

/* An entry point that ends in a tail call is not on the stack. */
static bool is_enclosed_by(const struct candidate *candidate, const char *glob)
{
    return candidate->enclosing != CALL_COUNT &&
           (fnmatch(glob, calls[candidate->enclosing].name, 0) == 0 ||
            fnmatch(glob, calls[candidate->enclosing].symbol, 0) == 0);
}

static bool inside_matches(const struct rule *rule, const struct candidate *candidate)
{
    FOR_EACH (function, rule->inside)
        if (is_enclosed_by(candidate, *function) || stack_is_inside(candidate->stack, *function) ||
            (starts_with(*function, "cublas") &&
             stack_is_inside(candidate->stack, format("%s_v2", *function))))
            return true;
    return !rule->inside.count;
}

bool rule_applies(const struct rule *rule, const struct candidate *candidate)
{
    return call_matches(rule, candidate) && process_matches(rule, candidate) &&
           inside_matches(rule, candidate) && site_matches(&rule->site, candidate->stack) &&
           (!rule->stack.count || stack_has_name(candidate->stack, &rule->stack));
}
