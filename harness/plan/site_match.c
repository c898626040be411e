#include "harness/plan/site_match.h"

#include <fnmatch.h>

#include "harness/symbols/python_source.h"
#include "harness/symbols/site_name.h"
#include "harness/symbols/stripped_cub.h"

static bool call_matches(const struct rule *rule, const struct candidate_site *candidate)
{
    bool from_library =
        candidate->stack->library || stack_is_runtimes_own(candidate->stack, candidate->call);
    enum origin_filter origin = rule_origin(rule, candidate->call, candidate->class);

    return selector_has(&rule->selector, candidate->call, candidate->class) &&
           (origin == ORIGIN_ANY || origin == (from_library ? ORIGIN_LIBRARY : ORIGIN_APP));
}

static bool process_matches(const struct rule *rule, const struct candidate_site *candidate)
{
    const char *wanted = rule->process;

    if (rule->rank != NO_RANK && rule->rank != candidate->rank)
        return false;
    return !wanted || same(wanted, candidate->process) ||
           same(wanted, format("%s#%u", candidate->process, candidate->ordinal)) ||
           fnmatch(wanted, candidate->process, 0) == 0 ||
           fnmatch(wanted, candidate->called_as, 0) == 0;
}

/* A library function that made a tail call has left the stack, so its hook's record is asked. */
static bool is_enclosed_by(const struct candidate_site *candidate, const char *glob)
{
    return candidate->library_call != CALL_COUNT &&
           (fnmatch(glob, calls[candidate->library_call].name, 0) == 0 ||
            fnmatch(glob, calls[candidate->library_call].symbol, 0) == 0);
}

static bool inside_matches(const struct rule *rule, const struct candidate_site *candidate)
{
    FOR_EACH (function, rule->inside)
        if (is_enclosed_by(candidate, *function) || stack_is_inside(candidate->stack, *function) ||
            (starts_with(*function, "cublas") &&
             stack_is_inside(candidate->stack, format("%s_v2", *function))))
            return true;
    return !rule->inside.count;
}

bool rule_applies(const struct rule *rule, const struct candidate_site *candidate)
{
    return call_matches(rule, candidate) && process_matches(rule, candidate) &&
           inside_matches(rule, candidate) && site_matches(&rule->site, candidate->stack) &&
           (!rule->stack.count || stack_has_name(candidate->stack, &rule->stack));
}

/* A pool's glob may name a Python method as Class.method, and a nameless frame by its address. */
static bool frame_matches(const char *glob, const struct frame *frame)
{
    if (!frame->is_python)
        return !frame->function && frame->module && fnmatch(glob, frame_place(frame), 0) == 0;

    const char *class = strchr(glob, '.') ? python_class_of(frame) : NULL;
    return class && fnmatch(glob, format("%s.%s", class, frame->function), 0) == 0;
}

static bool is_inside(const struct stack *stack, const char *glob)
{
    FOR_EACH (frame, stack->all)
        if (frame_matches(glob, frame))
            return true;
    return stack_is_inside(stack, glob);
}

static const struct cache *find_named_pool(const struct plan *plan, const struct stack *stack)
{
    FOR_EACH (pool, plan->pools)
        FOR_EACH (glob, pool->inside)
            if (is_inside(stack, *glob))
                return &pool->cache;
    return NULL;
}

void pools_attribute(const struct plan *plan, enum call_class class, struct stack *stack)
{
    if (stack->is_tensor)
        return;

    const struct cache *named = find_named_pool(plan, stack);
    if (named)
        stack->cache = named;
    if (!stack->cache && !stack->library && stack->native.count &&
        is_stripped_cub(&stack->native.items[0]))
        stack->cache = &cub_cache;
    stack->is_uncached = plan->no_cache && stack->cache && !stack->library &&
                         class == CLASS_ALLOC && cache_was_bypassed(stack->cache, &stack->native);
}
